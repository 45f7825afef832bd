/**
 * The two ways to take a call through its decisions: a blocking loop, and a state machine. Not API.
 *
 * <p>Take {@code pricing.call(() -> fetch(sku))}, whose first attempt hangs.
 *
 * <ol>
 *   <li>{@code Guard} holds no logic. It hands the work and its {@code GuardState}, which has the settings and the
 *       counts, to a driver.
 *   <li>{@code BlockingDriver} stays on your thread. From the {@code ThreadState} it takes the request's deadline and a
 *       {@code CallFrame}, which is a set of objects that this thread uses for call after call.
 *   <li>{@code Call} reads the clock, works out the deadline, and admits the call: it asks the kill switch, and takes a
 *       permit from the {@code PermitPool}. For a guard with keys, {@code KeyedStages} has first picked that key's
 *       pool, rate window and breaker.
 *   <li>The {@code RateWindow} gives the first attempt its turn, and {@code AttemptState} has its {@code BreakerPass}
 *       ask the {@code BreakerState} for a ticket. If any of them says to wait, the driver does the waiting.
 *   <li>The frame writes the attempt's deadline into its {@code DeadlineSlot}, and runs your code.
 *   <li>The {@code Watchdog} looks at all slots when the earliest deadline comes. It finds this one overdue, interrupts
 *       the thread and runs the cancel hooks. The breaker hears of a failure.
 *   <li>Your code returns or throws. Had it been in time, the {@code OutcomeClassifier} would now tell a success from
 *       an answer or a failure. As it is, the outcome is a timeout.
 *   <li>{@code RepeatDecisions} says whether to try again: the work must be safe to repeat, and there must be time and
 *       budget left. The driver sleeps for the {@code Backoff}, and goes back to step 4.
 *   <li>When no attempt follows, {@code Call} gives the permit back and counts the outcome, and the {@code FailureLog}
 *       hears of a failure. The {@code FallbackRunner} runs the fallback if there is one, and the guard returns the
 *       result or throws.
 * </ol>
 *
 * <p>{@code callAsync} goes through the same decisions with the {@code AsyncDriver}, which sets a timer wherever the
 * other would wait. Its events run one at a time through a {@code SerialEventQueue}, with no lock held. It also serves
 * thread bulkheads and hedges. The scenario tests play each story through both drivers, with and without listeners, and
 * compare what happens.
 */
@NullMarked
package dev.seawall.internal.driver;

import org.jspecify.annotations.NullMarked;
