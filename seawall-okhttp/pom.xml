<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-okhttp</artifactId>
  <description>OkHttp's calls, through a Guard.</description>

  <properties>
    <!-- To try OkHttp 4, set these to okhttp and 4.12.0 for the tests. -->
    <okhttp.artifact>okhttp-jvm</okhttp.artifact>
    <okhttp.version>5.5.1</okhttp.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>${okhttp.artifact}</artifactId>
      <version>${okhttp.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>test-http-clients</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.squareup.retrofit2</groupId>
      <artifactId>adapter-rxjava3</artifactId>
      <version>3.0.0</version>
      <scope>test</scope>
      <exclusions>
        <exclusion> <!-- the tests choose its version -->
          <groupId>com.squareup.okhttp3</groupId>
          <artifactId>okhttp</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
