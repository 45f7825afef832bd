/**
 * The state of each stage: breaker, permits, rate window, retry budget and backoff. Not API.
 *
 * <p><b>Routes cost nothing in health.</b> A route gets a breaker at its first failure, a pace when it is first shed,
 * and a count of permits when the bulkhead is half full. Until then no call works out its route. {@code FailureRun} has
 * the standard breaker's rule, and {@code Ejections} the same idea for replicas: act on a run of failures only when
 * chance cannot explain it. {@code PartialFaultsPropertyTest} holds both against random outages.
 */
@NullMarked
package dev.seawall.internal.strategy;

import org.jspecify.annotations.NullMarked;
