/** A dependency's replicas: their list, the choice among them, and ejection. Not API. */
@NullMarked
package dev.seawall.internal.replica;

import org.jspecify.annotations.NullMarked;
