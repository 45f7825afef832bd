<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-cache</artifactId>
  <description>Serves the last good value when a guarded call fails.</description>

  <dependencies>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.seawall</groupId>
      <artifactId>seawall-test</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
      <version>3.3.1</version>
    </dependency>
  </dependencies>
</project>
