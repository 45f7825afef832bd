/** A service with twelve faults behind switches. */
@NullMarked
package dev.seawall.examples.planted;

import org.jspecify.annotations.NullMarked;
