/** Runs consumers and relays, and pauses Spring's listeners in an outage. */
@NullMarked
package dev.seawall.spring.auto.messaging;

import org.jspecify.annotations.NullMarked;
