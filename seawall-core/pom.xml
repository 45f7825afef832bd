<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.seawall</groupId>
    <artifactId>seawall-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>seawall-core</artifactId>
  <description>The Guard, the call context, load shedding and lifecycle.</description>

  <properties>
    
    <!-- Every other module waits for this one. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <!-- The tests need ManualTime, and seawall-test depends on this module, so they borrow its source. -->
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.build.testSourceDirectory}</root>
                <root>${project.basedir}/../seawall-test/src/main/java/dev/seawall/test</root>
              </compileSourceRoots>
              <testIncludes>
                <include>dev/**/*.java</include>
                <include>ManualTime.java</include>
              </testIncludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <id>the-core-depends-on-nothing</id>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <bannedDependencies>
                  <excludes>
                    <exclude>*</exclude>
                  </excludes>
                  <includes>
                    <include>org.jspecify:jspecify</include>
                    <include>com.google.errorprone:error_prone_annotations:*:*:provided</include>
                    <include>*:*:*:*:test</include>
                  </includes>
                </bannedDependencies>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>mutation</id>
      <properties>
        <excludedGroups>stress,long</excludedGroups>
        <targetClasses>dev.seawall.internal.call.*,dev.seawall.internal.shed.*,dev.seawall.internal.strategy.*,dev.seawall.internal.driver.FallbackRunner</targetClasses>
        <targetTests>dev.seawall.*ScenariosTest,dev.seawall.shed.*Test,dev.seawall.internal.shed.*Test,dev.seawall.NestedGuardsTest,dev.seawall.HalfOpenNestingTest,dev.seawall.AdapterContractTest,dev.seawall.KeyedGuardTest,dev.seawall.AsyncFallbackTest,dev.seawall.ExplanationsTest,dev.seawall.partial.StandardBreakerTest,dev.seawall.partial.SlowingDownTest,dev.seawall.internal.strategy.ReferencePropertiesTest</targetTests>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <configuration>
              <excludedMethods>
                <method>toString</method>
              </excludedMethods>
              <outputFormats>CSV,HTML</outputFormats>
              <jvmArgs>-XX:TieredStopAtLevel=1,-XX:+UseSerialGC</jvmArgs>
              <threads>2</threads>
              <timeoutConstant>1500</timeoutConstant>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
