/**
 * The load shedder's engine. Not API.
 *
 * <p>{@code ShedderEngine} does the waiting, and {@code AdmissionQueue} makes every decision under one lock. That lock
 * also covers everything that the queue owns: each route's {@code RouteStats}, the {@code OverloadDetector} that reads
 * them, and each {@code OverloadGroup} with its {@code AdaptiveLimit}. Times are in nanoseconds.
 */
@NullMarked
package dev.seawall.internal.shed;

import org.jspecify.annotations.NullMarked;
