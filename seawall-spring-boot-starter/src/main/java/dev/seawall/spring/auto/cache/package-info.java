/**
 * Lets the caches of a CacheManager bean fail.
 *
 * <p>An instance remembers the keys whose write or eviction has failed. Past 100,000 such keys it clears the cache. A
 * value that cannot be serialized still throws, and caches in the heap are left alone. {@code sync = true} joins loads
 * within one instance only.
 */
@NullMarked
package dev.seawall.spring.auto.cache;

import org.jspecify.annotations.NullMarked;
