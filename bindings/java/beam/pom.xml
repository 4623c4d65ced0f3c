<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.rangeio</groupId>
    <artifactId>rangeio-parent</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>rangeio-beam</artifactId>
  <name>rangeio-beam</name>
  <description>Apache Beam sources and transforms that read with rangeio</description>

  <properties>
    <beam.version>2.76.0</beam.version>
    <!-- The Flink runner, which only the tests use. -->
    <beam.flink.version>2.77.0</beam.flink.version>
    <!-- Beam's own choice. Later releases refuse classes that a pipeline has not declared as trusted. -->
    <avro.version>1.12.0</avro.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.rangeio</groupId>
      <artifactId>rangeio</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-sdks-java-core</artifactId>
      <version>${beam.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-sdks-java-extensions-avro</artifactId>
      <version>${beam.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <version>${avro.version}</version>
    </dependency>
    <!-- Only PubsubLiteIO needs these two: the coder of protos, and Google's protos and paths. -->
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-sdks-java-extensions-protobuf</artifactId>
      <version>${beam.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-pubsublite</artifactId>
      <version>1.16.0</version>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.apache.avro</groupId>
        <artifactId>avro-maven-plugin</artifactId>
        <configuration>
          <testSourceDirectory>${project.basedir}/../core/src/test/avro</testSourceDirectory>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The runs are too short to repay the optimising compiler. Flink needs the opened packages. -->
          <argLine>
            -XX:TieredStopAtLevel=1
            --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED
            -Dorg.apache.avro.SERIALIZABLE_PACKAGES=org.rangeio,java.math,java.util,java.lang
            -Djunit.jupiter.execution.timeout.default=300s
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
              <Automatic-Module-Name>org.rangeio.beam</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- A profile, so that installing downloads no runner. -->
    <profile>
      <id>runners</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.apache.beam</groupId>
          <artifactId>beam-runners-direct-java</artifactId>
          <version>${beam.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.beam</groupId>
          <artifactId>beam-runners-flink-1.20</artifactId>
          <version>${beam.flink.version}</version>
          <scope>test</scope>
          <exclusions>
            <!-- Its file system may look for credentials on the network. -->
            <exclusion>
              <groupId>org.apache.beam</groupId>
              <artifactId>beam-sdks-java-extensions-google-cloud-platform-core</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <!-- Beam's classes carry these annotations, and -Xlint warns if it cannot find them. -->
        <dependency>
          <groupId>com.github.spotbugs</groupId>
          <artifactId>spotbugs-annotations</artifactId>
          <version>4.8.6</version>
          <scope>test</scope>
        </dependency>
        <!-- SourceTestUtils and PAssert assert with these two. -->
        <dependency>
          <groupId>junit</groupId>
          <artifactId>junit</artifactId>
          <version>4.13.2</version>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>org.hamcrest</groupId>
              <artifactId>hamcrest-core</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>org.hamcrest</groupId>
          <artifactId>hamcrest</artifactId>
          <version>2.2</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
