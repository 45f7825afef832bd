package dev.seawall.messaging;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Require;
import dev.seawall.internal.Waits;
import dev.seawall.internal.strategy.Backoff;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.messaging.internal.Transport;
import dev.seawall.messaging.internal.outbox.AddedRows;
import dev.seawall.messaging.internal.outbox.BatchSender;
import dev.seawall.messaging.internal.outbox.HandlerSender;
import dev.seawall.messaging.internal.outbox.OutboxBatch;
import dev.seawall.messaging.internal.outbox.OutboxHolds;
import dev.seawall.messaging.internal.outbox.OutboxLanes;
import dev.seawall.messaging.internal.outbox.ParkedRow;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes an {@link Outbox}'s messages at least once, with the same ids each time. Any number of relays may run, in
 * any processes; up to eight work at once.
 *
 * <p>A message that the broker cannot route backs off, and is parked when its attempts are used up. One that the broker
 * can never take is parked at once. Either way only its own key waits. An outage spends no attempts.
 *
 * <p>Keys are spread over eight lanes, and a relay claims a lane for one batch of about 2,500 messages. A key with a
 * long backlog delays no other key. The relay moves its rows out of the lane, reads past up to 100,000 that it has not
 * moved yet, and gives the key about 100 ms of each turn.
 */
public final class OutboxRelay {
    private static final System.Logger LOG = Logs.named(OutboxRelay.class.getName());
    private static final Backoff OUTAGE = Backoff.forLoop(ofMillis(100), ofSeconds(2));
    /** How long a busy lane keeps a relay from the other lanes. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Outbox outbox;
    private final Supplier<BatchSender> senders;
    private final String receiver;
    private final long pollNanos;
    private final Duration claimTime;
    private final Retry retry;
    private final TimeSource time;
    private final Consumer<? super ParkedMessage> onParked;
    private final LongAdder sent = new LongAdder();
    /** Whether the last holds mostly went through. Until they do, trying many would only slow the other keys. */
    private volatile boolean holdsAreClearing;

    private OutboxRelay(Builder from) {
        outbox = from.outbox;
        senders = from.senders();
        receiver = from.broker == null ? "the handler's dependency" : "the broker";
        pollNanos = from.pollNanos;
        claimTime = from.claimTime;
        retry = from.retry;
        time = from.time;
        onParked = from.onParked;
    }

    /** Starts a relay's settings. The broker stays the caller's to close. */
    public static Builder builder(Outbox outbox, Broker broker) {
        return new Builder(requireNonNull(outbox, "outbox"), requireNonNull(broker, "broker"), null);
    }

    /**
     * Starts the settings of a relay that needs no broker, and gives each message to a handler. That may see a message
     * again, with the same id. If it throws, the message is retried and then parked, or parked at once for a {@link
     * MessageRejectedException}. A dependency's outage spends no attempts.
     */
    public static Builder builder(Outbox outbox, MessageHandler handler) {
        return new Builder(requireNonNull(outbox, "outbox"), null, requireNonNull(handler, "handler"));
    }

    /**
     * Relays until the thread is interrupted, as the worker of a {@code Supervisor} should. It waits out an outage of
     * the broker or the database.
     *
     * @throws SQLException for what waiting cannot mend, such as tables that are missing or too new
     */
    public void run() throws SQLException, InterruptedException {
        BatchSender sender = senders.get();
        try {
            relayWith(sender);
        } finally {
            stop(sender);
        }
    }

    private void stop(BatchSender sender) {
        boolean interrupted = Thread.interrupted();
        try {
            sender.stop();
            if (sender.hasLate()) {
                new Round(sender).settleLate(lanes());
            }
        } catch (SQLException e) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The outbox relay could not record its last messages, so they will be repeated",
                    e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private OutboxLanes lanes() throws SQLException {
        return new OutboxLanes(outbox.source, outbox.schema, claimTime.toMillis(), retry, time);
    }

    private void relayWith(BatchSender sender) throws SQLException, InterruptedException {
        int failures = 0;
        AddedRows.Pauses pauses = outbox.added.new Pauses(time, pollNanos);
        while (!Thread.interrupted()) {
            Round round = new Round(sender);
            try {
                round.run();
            } catch (SQLException e) {
                if (!SqlStates.mayPass(e) && !Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                round.trouble = "the database: " + e.getMessage();
            }
            if (round.trouble != null && !round.moved) {
                if (failures == 0 && !Thread.currentThread().isInterrupted()) {
                    LOG.log(System.Logger.Level.WARNING, "The outbox relay is waiting for {0}", round.trouble);
                }
                failures = Math.min(failures + 1, 30);
                Waits.sleep(time, OUTAGE.waitAfter(failures, time));
                continue;
            }
            if (failures > 0 && round.published > 0) {
                LOG.log(System.Logger.Level.INFO, "The outbox relay is sending again");
                failures = 0;
            }
            if (!round.more && sender.hasLate()) {
                sender.awaitLate(pollNanos);
            } else if (!round.more) {
                pauses.await(round.published > 0);
            }
        }
        throw new InterruptedException();
    }

    /**
     * Relays until nothing more can be sent just now, and returns how many messages it sent. It suits tests and
     * scheduled jobs. It stops at a broker's outage, and leaves what is backing off or claimed by another relay.
     */
    public long drain() throws SQLException, InterruptedException {
        long total = 0;
        BatchSender sender = senders.get();
        try {
            while (true) {
                Round round = new Round(sender);
                round.run();
                total += round.published;
                if (!round.moved && !(round.more && round.trouble == null)) {
                    if (!sender.hasLate()) {
                        return total;
                    }
                    sender.awaitLate(pollNanos);
                }
            }
        } finally {
            stop(sender);
        }
    }

    /** Returns how many messages this relay has had confirmed or handled, repeats included. */
    public long sentCount() {
        return sent.sum();
    }

    /** One visit to each lane that has work. */
    private final class Round {
        long published;
        boolean more;
        /** Whether rows were sent, or moved out of the way of others. */
        boolean moved;

        @Nullable
        String trouble;

        private final BatchSender sender;

        Round(BatchSender sender) {
            this.sender = sender;
        }

        void settleLate(OutboxLanes lanes) throws SQLException {
            for (OutboxBatch late = sender.nextLate(); late != null; late = sender.nextLate()) {
                published += late.sent;
                sent.add(late.sent);
                moved |= late.sent > 0;
                lanes.settleLate(late).forEach(OutboxRelay.this::report);
            }
        }

        void run() throws SQLException, InterruptedException {
            OutboxLanes lanes = lanes();
            settleLate(lanes);
            for (int lane : lanes.withWork()) {
                long start = time.nanoTime();
                boolean again;
                do {
                    if (Thread.interrupted()) {
                        throw new InterruptedException();
                    }
                    settleLate(lanes);
                    OutboxBatch batch = lanes.claim(lane, holdsAreClearing ? OutboxBatch.MOST_ROWS : OutboxHolds.FEW)
                            .orElse(null);
                    again = batch != null && relay(lanes, batch);
                } while (again && time.nanoTime() - start < SLICE_NANOS);
                more |= again;
            }
        }

        /** Returns whether the lane is worth another batch at once. */
        private boolean relay(OutboxLanes lanes, OutboxBatch batch) throws SQLException, InterruptedException {
            try {
                sender.send(batch, Math.min(2 * SLICE_NANOS, claimTime.toNanos() / 2));
            } finally { // also when stopping, so that the next relay neither waits nor repeats
                published += batch.sent;
                sent.add(batch.sent);
                settle(lanes, batch);
            }
            long cleared = batch.holdsThat(false);
            long failed = batch.holdsThat(true);
            if (cleared + failed > 0) {
                holdsAreClearing = cleared > failed;
            }
            boolean madeWay = batch.laneHasMore && batch.setAside > 0; // for rows that may have better luck
            moved |= madeWay || batch.sent > 0;
            if (batch.outage != null) {
                trouble = receiver + ": " + batch.outage.reason();
                if (batch.sent == 0) {
                    return madeWay;
                }
            }
            more |= batch.ranOutOfTime || cleared > 0; // in the next round, so that a long key keeps no lane waiting
            return batch.laneHasMore;
        }

        private void settle(OutboxLanes lanes, OutboxBatch batch) throws SQLException {
            boolean interrupted = Thread.interrupted();
            try {
                lanes.settle(batch).forEach(OutboxRelay.this::report);
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private void report(ParkedRow row) {
        ParkedMessage parked = new ParkedMessage(row.id(), row.key(), row.destination(), row.attempts(), row.reason());
        LOG.log(System.Logger.Level.ERROR, "The outbox has parked a message, and its key waits: {0}", parked);
        try {
            onParked.accept(parked);
        } catch (RuntimeException e) {
            LOG.log(System.Logger.Level.WARNING, "The listener for parked messages failed", e);
        }
    }

    /** Builds an {@link OutboxRelay}. */
    public static final class Builder {
        private final Outbox outbox;
        private final @Nullable Broker broker;
        private final @Nullable MessageHandler handler;
        private final List<MessageInterceptor> innermostFirst = new ArrayList<>();
        private int concurrency = 16;
        private Duration attemptTimeout = ofSeconds(30);
        private long pollNanos = TimeUnit.MILLISECONDS.toNanos(100);
        private Duration claimTime = ofSeconds(10);
        private Retry retry = Retry.attempts(20).backoff(ofSeconds(1), Duration.ofMinutes(1));
        private Consumer<? super ParkedMessage> onParked = parked -> {};
        private TimeSource time = TimeSource.system();

        private Builder(Outbox outbox, @Nullable Broker broker, @Nullable MessageHandler handler) {
            this.outbox = outbox;
            this.broker = broker;
            this.handler = handler;
        }

        private Supplier<BatchSender> senders() {
            TimeSource clock = time;
            if (handler == null) {
                Transport transport = requireNonNull(broker).transport;
                return () -> (batch, nanos) -> batch.publish(transport, clock, nanos);
            }
            Guard deadline = Guard.builder("outbox")
                    .timeout(attemptTimeout)
                    .timeSource(clock)
                    .build();
            RelayedHandler relayed = new RelayedHandler(handler, List.copyOf(innermostFirst), deadline, retry);
            int threads = concurrency;
            long runningMillis = attemptTimeout.plus(claimTime).toMillis();
            return () -> new HandlerSender(relayed, threads, runningMillis);
        }

        /** Sets how many keys a handler works on at once; by default 16. */
        public Builder concurrency(int keys) {
            requireHandler("concurrency");
            concurrency = Require.between(1, 10_000, keys, "The relay's concurrency");
            return this;
        }

        /** Sets the deadline of each call of a handler, which guards inside it obey, and which interrupts it; by default 30 s. */
        public Builder attemptTimeout(Duration timeout) {
            requireHandler("attemptTimeout");
            Require.positive(timeout, "The relay's attempt timeout");
            attemptTimeout = timeout;
            return this;
        }

        /** Adds a wrapper around each call of a handler. The first one added is the outermost. */
        public Builder intercept(MessageInterceptor interceptor) {
            requireHandler("intercept");
            innermostFirst.add(0, requireNonNull(interceptor, "interceptor"));
            return this;
        }

        private void requireHandler(String setting) {
            if (handler == null) {
                throw new IllegalStateException(
                        setting + " is for a relay that has a handler, and this one has a broker");
            }
        }

        /** Sets the pause between looks at an outbox that has been emptied. The default is 100 ms. Adding to the same {@link Outbox} object ends it early. */
        public Builder pollInterval(Duration interval) {
            pollNanos = Require.positive(interval, "The relay's poll interval");
            return this;
        }

        /**
         * Sets how long a batch waits for a relay that has died or stalled, before another takes it over: from 100 ms
         * to an hour, and 10 s by default. Too short a time causes repeats, but never loss or disorder.
         */
        public Builder claimTime(Duration time) {
            if (time.compareTo(ofMillis(100)) < 0 || time.compareTo(Duration.ofHours(1)) > 0) {
                throw new IllegalArgumentException(
                        "The relay's claim time must be from 100 ms to an hour, but is " + time);
            }
            claimTime = time;
            return this;
        }

        /** Sets the attempts for a message that the broker cannot route, or that the handler fails. The default is 20, from 1 s to 1 minute apart. */
        public Builder retry(Retry attempts) {
            retry = requireNonNull(attempts, "retry");
            return this;
        }

        /** Calls a listener on the relay's thread after it has parked a message. A crash can lose the call. */
        public Builder onParked(Consumer<? super ParkedMessage> listener) {
            onParked = requireNonNull(listener, "listener");
            return this;
        }

        /** Sets the clock of the relay's pauses, for tests. Claims and backoffs, which relays share, keep the database's time. */
        public Builder timeSource(TimeSource clock) {
            time = requireNonNull(clock, "clock");
            return this;
        }

        /** Returns the relay, which does nothing until it is run. */
        public OutboxRelay build() {
            return new OutboxRelay(this);
        }
    }
}
