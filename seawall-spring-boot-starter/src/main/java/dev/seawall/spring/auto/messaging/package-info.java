/**
 * Runs consumers and relays, and pauses Spring's listeners in an outage.
 *
 * <p>After {@code outage-patience}, a message goes to the error handler if its dependency seems to work. That is so if
 * other messages or calls succeed, if the database confirms that it has cancelled the query, or if the guard has keys.
 *
 * <ul>
 *   <li>A Kafka listener keeps polling between its tries, so it stays in its group. A RabbitMQ or JMS listener keeps
 *       its message unacknowledged.
 *   <li>A JMS listener that has sent messages in its own session is rolled back once, which the broker counts as a
 *       delivery and your error handler sees. Its further tries at that message send in a separate session, which
 *       commits just before the listener's.
 *   <li>A RabbitMQ or JMS listener inside its container's transaction manager, or on a transacted RabbitMQ channel, is
 *       rolled back for every try, 30 s apart.
 *   <li>A RabbitMQ or JMS listener that returns a future or a {@code Mono} is not paused for a failure that comes
 *       later. Nor is a container that you register after the application has started.
 * </ul>
 */
@NullMarked
package dev.seawall.spring.auto.messaging;

import org.jspecify.annotations.NullMarked;
