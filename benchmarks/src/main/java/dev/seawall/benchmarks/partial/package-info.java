/** Partial failures on real sockets, beside no protection and other balancers. */
@NullMarked
package dev.seawall.benchmarks.partial;

import org.jspecify.annotations.NullMarked;
