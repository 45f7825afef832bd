/** Seawall in Spring Boot applications, beside their peers. */
@NullMarked
package dev.seawall.benchmarks.spring;

import org.jspecify.annotations.NullMarked;
