/**
 * Kafka as the broker of consumers and outboxes.
 *
 * <p>Kafka is a log, so this module holds the records itself: a {@code GroupMember} polls and commits on one thread,
 * and a {@code RecordScheduler} hands out the oldest record of each key. {@code PartitionOpener} finds where a new
 * partition goes on, {@code PartitionFeed} keeps the client's place in step with the scheduler's, and
 * {@code SideTopics} keeps the topics of dead letters and replays fit.
 */
@NullMarked
package dev.seawall.kafka;

import org.jspecify.annotations.NullMarked;
