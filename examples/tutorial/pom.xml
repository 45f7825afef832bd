<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>example-tutorial</artifactId>
  <description>The two programs of the tutorial, and the test that follows it.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <!-- The tutorial needs these two to have been built. -->
  <dependencies>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-agent</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
