/** How the Spring starter reaches what the public types keep private. */
@NullMarked
package dev.seawall.config.internal.access;

import org.jspecify.annotations.NullMarked;
