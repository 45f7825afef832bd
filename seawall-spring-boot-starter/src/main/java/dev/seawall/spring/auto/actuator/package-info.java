/** The endpoint, the meters and the traces. */
@NullMarked
package dev.seawall.spring.auto.actuator;

import org.jspecify.annotations.NullMarked;
