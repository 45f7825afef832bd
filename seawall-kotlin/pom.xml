<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-kotlin</artifactId>
  <description>Guarded suspend calls and flows.</description>

  <properties>
    <!-- Those of Spring Boot 3.5. The profile boot4 tests with the newest. -->
    <kotlin.version>1.9.25</kotlin.version>
    <coroutines.version>1.8.1</coroutines.version>
    <!-- A compiler that can still write classes for Kotlin 1.9. -->
    <kotlin.compiler.version>2.2.21</kotlin.compiler.version>
    <kotlin.level>1.9</kotlin.level>
    <kotlin.compiler.daemon>false</kotlin.compiler.daemon>
  </properties>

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
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-stdlib</artifactId>
      <version>${kotlin.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.kotlinx</groupId>
      <artifactId>kotlinx-coroutines-core-jvm</artifactId>
      <version>${coroutines.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>src/main/kotlin</sourceDirectory>
    <testSourceDirectory>src/test/kotlin</testSourceDirectory>
    <plugins>
      <plugin>
        <groupId>org.jetbrains.kotlin</groupId>
        <artifactId>kotlin-maven-plugin</artifactId>
        <version>${kotlin.compiler.version}</version>
        <configuration>
          <languageVersion>${kotlin.level}</languageVersion>
          <apiVersion>${kotlin.level}</apiVersion>
          <jvmTarget>${maven.compiler.release}</jvmTarget>
          <args>
            <arg>-Werror</arg>
            <arg>-Xsuppress-version-warnings</arg>
            <arg>-Xjspecify-annotations=strict</arg>
          </args>
        </configuration>
        <executions>
          <execution>
            <id>compile</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <args combine.children="append">
                <arg>-Xexplicit-api=strict</arg>
              </args>
            </configuration>
          </execution>
          <execution>
            <id>test-compile</id>
            <goals>
              <goal>test-compile</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.seawall.kotlin</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <kotlin>
            <ktfmt>
              <version>0.64</version>
              <style>KOTLINLANG</style>
              <maxWidth>120</maxWidth>
            </ktfmt>
          </kotlin>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>retest</id>
      <build>
        <plugins>
          <plugin>
            <groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-maven-plugin</artifactId>
            <executions>
              <execution>
                <id>compile</id>
                <phase>none</phase>
              </execution>
              <execution>
                <id>test-compile</id>
                <phase>none</phase>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>boot4</id>
      <properties>
        <kotlin.version>2.4.21</kotlin.version>
        <coroutines.version>1.11.0</coroutines.version>
        <!-- Only a build without retest compiles, and the usual compiler cannot read these libraries. -->
        <kotlin.compiler.version>2.4.21</kotlin.compiler.version>
        <kotlin.level>2.4</kotlin.level>
      </properties>
    </profile>
  </profiles>
</project>
