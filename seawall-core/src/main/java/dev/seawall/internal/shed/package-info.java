/**
 * The load shedder's engine. Not API.
 *
 * <p>{@code ShedderEngine} does the waiting, and {@code AdmissionQueue} makes every decision under one lock. That lock
 * also covers everything that the queue owns: each {@code Route} with its {@code RouteLimit}, the {@code ServerWait}
 * and the {@code LastThreads}. Times are in nanoseconds.
 */
@NullMarked
package dev.seawall.internal.shed;

import org.jspecify.annotations.NullMarked;
