/** Admits incoming requests in Spring MVC and WebFlux. */
@NullMarked
package dev.seawall.spring.auto.web;

import org.jspecify.annotations.NullMarked;
