<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-http</artifactId>
  <description>A java.net.http.HttpClient whose calls go through a Guard.</description>

  <dependencies>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>test-http-clients</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
