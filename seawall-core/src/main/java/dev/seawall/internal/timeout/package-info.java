/**
 * Deadline slots, the watchdog, interrupts and timers. Not API.
 *
 * <p><b>A success costs one clock reading and no allocation.</b> That is why a frame is used again, and why an attempt
 * sets no timer of its own. While calls are healthy, the watchdog wakes about once per timeout or per second. Virtual
 * threads are too many to look through, so each of their attempts does get a timer.
 *
 * <p><b>The work's end races the watchdog.</b> A slot's state is one word, with a generation and a phase. The owner
 * moves it from armed to done, or the watchdog moves it from armed to fired. One of the two wins, and the generation
 * keeps a late watchdog off the next attempt. The watchdog holds the lock of the thread's {@code ThreadInterrupts}
 * until it has interrupted. An owner that has lost takes the same lock, and so knows that the interrupt has landed and
 * can be cleared. That class also remembers whether the flag was set from outside, and which outer guards are still
 * owed an interrupt. Lincheck explores these interleavings in the tests.
 *
 * <p><b>User code cannot delay a timeout.</b> One timer thread hands due timers to worker threads. There are as many
 * workers as there are tasks that block, and interrupts go to the head of their queue. While the heap is full, the
 * timer thread holds its timers back. All these threads are daemons, and exit after 10 s of idleness. Other threads
 * refer to Seawall only weakly between calls, so its class loader can then be collected.
 */
@NullMarked
package dev.seawall.internal.timeout;

import org.jspecify.annotations.NullMarked;
