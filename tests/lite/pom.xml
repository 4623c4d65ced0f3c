<?xml version="1.0" encoding="UTF-8"?>
<!-- Fetches Google's Pub/Sub Lite stubs and client for the test server and its peer. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.rangeio</groupId>
  <artifactId>test-lite</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- Brings the service stubs and grpc-netty-shaded, in the versions that it was released with. -->
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-pubsublite</artifactId>
      <version>1.16.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
