/** Goodput under overload: in virtual time beside other limiters, and through the filter on a real server. */
@NullMarked
package dev.seawall.benchmarks.overload;

import org.jspecify.annotations.NullMarked;
