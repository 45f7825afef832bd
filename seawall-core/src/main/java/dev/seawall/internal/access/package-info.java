/** How other modules reach what the public types keep private. */
@NullMarked
package dev.seawall.internal.access;

import org.jspecify.annotations.NullMarked;
