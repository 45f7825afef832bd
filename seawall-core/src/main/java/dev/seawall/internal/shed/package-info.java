/**
 * The load shedder's engine. Not API.
 *
 * <p>{@code ShedderEngine} does the waiting, and {@code AdmissionQueue} makes every decision under one lock. That lock
 * also covers everything that the queue owns: each {@code Route} with its {@code RouteLimit}, and the {@code ServerWait}.
 * Times are in nanoseconds.
 *
 * <p>Each number below is a named constant with its reason. <i>D</i> is a route's deadline.
 *
 * <p><b>What is measured.</b> For each route, {@code Route} keeps the requests that are running, the mean latency of
 * the last 8 answers, the usual latency (the lowest mean of 32, forgotten over a minute) and the best throughput
 * lately. Latency is the time to the first byte. A request older than <i>D</i> counts as late at once, so that those
 * which never end count too. But one that was passed by a request that began <i>D</i>/4 later was in no queue, and is
 * no evidence.
 *
 * <p><b>The wait for a thread or a core</b> comes before the shedder sees a request. {@code ServerThreads} puts empty
 * tasks into the container's queue, and takes the age of the oldest that has not run. {@code RunQueueProbe} times a
 * thread that yields its core, and {@code CarrierQueue} reads the queue of virtual threads. {@code ServerWait} refuses
 * a request whose wait and usual latency pass 0.85 <i>D</i>, or <i>D</i> if it is critical. Three things cut that
 * allowance to 2.5 times the priority's share, of a second at most: the route has been refused for longer than
 * <i>D</i>, a more important request was refused, or one of the same priority with a shorter deadline was. The shares
 * are 0.3 for critical requests, and then 0.16, 0.08 and 0.04.
 *
 * <p><b>The wait behind a route</b> shows in its own figures. A route gets a {@code RouteLimit} in any of these cases:
 *
 * <ul>
 *   <li>answers are coming, and more requests run than its throughput can answer in <i>D</i>/2, or in 1.1 times the age
 *       of the oldest if that is longer;
 *   <li>32 requests in a row were late;
 *   <li>its latency and a noticeable wait for a core pass 0.8 <i>D</i>;
 *   <li>it is delayed <i>like</i> a limited route that is at least as important, which means within a factor of 2.
 * </ul>
 *
 * <p>At first that is only a forecast. The limit is the most that has fitted, and a waiter whose time is up starts
 * anyway. Nothing is held back while answers take over 0.6 <i>D</i>. It is confirmed once a request of that route, or
 * of one like it, has needed 0.8 <i>D</i>, waiting included. So nothing is refused while every request has a fifth of
 * its time to spare.
 *
 * <p>A confirmed limit aims at a target latency: 1.5 times the usual one, plus the priority's share of the time to
 * spare. It starts at throughput times target. Each answer adds half of (target − its latency) / mean latency, and
 * takes away half a place at most. Routes are not grouped. Where they share a queue they see the same wait, so the
 * lesser ones, whose targets are lower, shrink first. Among routes that are alike, a lesser one also yields to the
 * waiters of a more important one, counts against that one's limit, and takes over its time to spare if that is less.
 * If the limit halves twice and the latency stays, or a request is too slow all alone, there is no queue.
 * {@code SlowWork} then raises the usual latency, and the limit goes back up.
 *
 * <p><b>Waiters</b> are served by priority. Once a line has lost one, or one has timed out after its wait, its newest
 * goes first, and all but critical ones wait only a quarter of their time. A waiter of a route in trouble is refused
 * when nine tenths of the threads are taken, since it holds one. A route with no answer for twice its usual latency may
 * not take the last tenth. After 0.8 <i>D</i> of silence its waiters are refused, and one request is risked each time
 * the silence has doubled.
 *
 * <p>{@code TrafficTargetsTest} holds these rules against fixed cases and random mixes, on simulated time.
 */
@NullMarked
package dev.seawall.internal.shed;

import org.jspecify.annotations.NullMarked;
