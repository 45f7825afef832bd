/** Tells routes apart by method and path. Not API. */
@NullMarked
package dev.seawall.internal.route;

import org.jspecify.annotations.NullMarked;
