<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.rangeio</groupId>
    <artifactId>rangeio-parent</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>rangeio</artifactId>
  <name>rangeio</name>
  <description>Reads Avro container files in byte ranges that can be split while they are read</description>

  <properties>
    <!-- Lets a build test the other modules alone. -->
    <core.test.skip>false</core.test.skip>
    <maven.test.skip>${core.test.skip}</maven.test.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <version>${avro.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-c-data</artifactId>
      <version>${arrow.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-vector</artifactId>
      <version>${arrow.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-core</artifactId>
      <version>${arrow.version}</version>
      <optional>true</optional>
    </dependency>

    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <version>${arrow.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.xerial.snappy</groupId>
      <artifactId>snappy-java</artifactId>
      <version>1.1.10.12</version>
      <scope>test</scope>
    </dependency>
    <!-- Arrow's classes carry these annotations, and -Xlint warns if it cannot find them. -->
    <dependency>
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>3.49.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- The Makefile links the native library into a folder per platform here. -->
      <resource>
        <directory>${project.build.directory}/native</directory>
        <targetPath>org/rangeio/native</targetPath>
      </resource>
      <!-- It also copies our licence and the native library's notices here. -->
      <resource>
        <directory>${project.build.directory}/legal</directory>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>

    <plugins>
      <plugin>
        <groupId>org.apache.avro</groupId>
        <artifactId>avro-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>
            -Xcheck:jni -XX:+DisplayVMOutputToStderr --add-opens=java.base/java.nio=ALL-UNNAMED
            -Dorg.apache.avro.SERIALIZABLE_PACKAGES=org.rangeio
            -Djunit.jupiter.execution.timeout.default=120s
          </argLine>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>org.rangeio</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
