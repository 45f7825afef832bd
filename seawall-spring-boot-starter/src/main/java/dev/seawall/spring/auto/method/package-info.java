/** Runs {@code @Guarded} methods through their guards. */
@NullMarked
package dev.seawall.spring.auto.method;

import org.jspecify.annotations.NullMarked;
