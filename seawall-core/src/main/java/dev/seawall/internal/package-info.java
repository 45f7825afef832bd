/**
 * What Seawall's own modules share. Not API: anything here may change in any release.
 *
 * <p>In every module, whatever is held has a way back that needs only time:
 *
 * <ul>
 *   <li><b>A permit, by blocking work.</b> Usually the work's end. Otherwise: The timeout interrupts it and runs its
 *       hooks. Work that ignores both keeps its permit, since it still holds a thread, and is logged.
 *   <li><b>A permit, by a future or a stream.</b> Usually its completion. Otherwise: The timeout, and then
 *       {@code abandonGrace}.
 *   <li><b>A permit, by a response body.</b> Usually its last byte or its close. Otherwise: The deadline, or the
 *       stream's idle timeout. With neither, one to two minutes without a read.
 *   <li><b>A permit, by a connection.</b> Usually its close. Otherwise: The hold time, if one is set. A connection that
 *       is never closed is lost to its pool as well.
 *   <li><b>A place in a queue, or a turn at a rate limit.</b> Usually being granted. Otherwise: The longest wait or the
 *       deadline.
 *   <li><b>A half-open breaker's trial.</b> Usually its verdict. Otherwise: One break after its deadline. A trial with
 *       no verdict frees its place, and adds one if a call was refused beside it.
 *   <li><b>A key's stages.</b> They expire when idle.
 *   <li><b>An ejected replica, or a route that is held back.</b> Usually a success. Otherwise: It gets calls by the
 *       clock. A route's state expires when idle.
 *   <li><b>An idempotency key.</b> Usually its stored answer. Otherwise: The claim time ends "in progress", and the
 *       retention frees the key.
 *   <li><b>An inbox row's lock.</b> Usually the handler's commit. Otherwise: It lasts as long as that connection. A
 *       consumer puts only that message off, and a direct caller waits for 30 s.
 *   <li><b>A thread in one of Seawall's own SQL statements.</b> Usually the database's answer. Otherwise: 30 s, on any
 *       pool. The socket gives up 5 s later.
 *   <li><b>A gRPC call's place in the shedder.</b> Usually the call's end. Otherwise: A timed check finds a call whose
 *       events the server's executor has dropped.
 *   <li><b>A Kafka partition that is being handed over.</b> Usually the end of its handlers. Otherwise: The attempt
 *       timeout plus 10 s. Its next owner waits for 15 s with no change in the commit.
 *   <li><b>A request to Redis.</b> Usually its answer. Otherwise: 5 s.
 *   <li><b>An outbox lane.</b> Usually the end of its batch. Otherwise: The claim time.
 *   <li><b>A paused consumer or listener.</b> Usually a success. Otherwise: It tries again by the clock.
 *   <li><b>A message's turn to run alone.</b> Usually its handler's end. Otherwise: The attempt timeout.
 *   <li><b>Timer and worker threads.</b> They exit after 10 s of idleness.
 * </ul>
 */
@NullMarked
package dev.seawall.internal;

import org.jspecify.annotations.NullMarked;
