<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-apache</artifactId>
  <description>Apache HttpClient 5's classic calls, through a Guard.</description>

  <properties>
    <httpclient5.version>5.6.5</httpclient5.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.httpcomponents.client5</groupId>
      <artifactId>httpclient5</artifactId>
      <version>${httpclient5.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>test-http-clients</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
