/**
 * The decisions about one call and its attempts, in code that never waits. Not API.
 *
 * <p><b>Attempts form a tree</b> of {@code ScopeNode}s, across guards and threads. Cancellation travels down it. "Do
 * not repeat" travels up, which is how a POST or a commit stops every retry around it, and how retry stays at one
 * level. News of an outage travels up too, so that a consumer knows why its handler threw.
 *
 * <p><b>A call inside a call of the same guard joins it.</b> {@code JoinedCalls} has all the rules for that, and the
 * reasons.
 */
@NullMarked
package dev.seawall.internal.call;

import org.jspecify.annotations.NullMarked;
