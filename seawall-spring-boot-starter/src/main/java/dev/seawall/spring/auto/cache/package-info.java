/** Lets the caches of a CacheManager bean fail. */
@NullMarked
package dev.seawall.spring.auto.cache;

import org.jspecify.annotations.NullMarked;
