package dev.seawall.messaging;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import dev.seawall.jdbc.internal.Identifiers;
import dev.seawall.jdbc.internal.Outages;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.messaging.internal.consumer.ConsumerCounts;
import dev.seawall.messaging.internal.consumer.ConsumerLoop;
import dev.seawall.messaging.internal.consumer.ConsumerSettings;
import dev.seawall.messaging.internal.consumer.FailureDisposition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Handles a queue's messages at least once each. It acknowledges a message only after its work is done, retries a
 * failure after a backoff, and dead-letters what keeps failing. While a dependency is down it waits and spends no
 * attempts; while the broker is down it keeps trying to connect. On a queue no order is promised, and a backoff holds up
 * no other message. On Kafka each key stays in order, and a backoff holds up that key.
 *
 * <p>A paused consumer looks for messages that can be handled. It looks at 256 at full speed, then at 100 a second, and
 * at 10 a second once the outage is long. If all that failed have one key, that key's other messages are passed over at
 * full speed.
 *
 * <p>If {@code attemptTimeout} passes first, the handler has failed and spends an attempt. The exception is a handler
 * that spent half of its time or more in the guarded call that was cut off, since that dependency may hang. The
 * consumer then logs a warning, and gives the message two more tries for free, or more for up to {@code outagePatience}
 * if messages used to succeed and now all fail. There are no free tries while other messages succeed, or if the call
 * was a query whose cancel the database confirmed.
 */
public final class MessageConsumer implements AutoCloseable {
    private final ConsumerSettings settings;
    private final ConsumerCounts counts = new ConsumerCounts();
    private final Object lock = new Object();
    private volatile @Nullable Supervisor ownSupervisor;
    private @Nullable ConsumerLoop running;
    private boolean closed;

    private MessageConsumer(ConsumerSettings settings) {
        this.settings = settings;
        counts.concurrency = settings.minConcurrency();
    }

    /** Starts the settings of a consumer. An inbox stores the name, so keep it the same across instances and releases. */
    public static Builder builder(String name) {
        return new Builder(Require.name(name, "consumer"));
    }

    /** Returns the name given to the builder. */
    public String name() {
        return settings.name();
    }

    /** Returns the name of the queue. */
    public String queue() {
        return settings.queue();
    }

    /** Returns whether it came from {@link Builder#start()}, and so runs under a supervisor of its own. */
    public boolean isStarted() {
        return ownSupervisor != null;
    }

    /** Returns the counts and gauges as they are now. */
    public ConsumerStats stats() {
        return new ConsumerStats(counts);
    }

    /**
     * Consumes until this thread is interrupted or the consumer is closed, and then drains. This is the loop to give a
     * {@link Supervisor}, and may be called again after it has ended. An unreachable broker does not end it.
     *
     * @throws IllegalStateException if the consumer is running already
     */
    public void run() throws InterruptedException {
        ConsumerLoop run = new ConsumerLoop(settings, counts);
        synchronized (lock) {
            if (closed) {
                return;
            }
            if (running != null) {
                throw new IllegalStateException(
                        "Consumer '" + name() + "' is running already; use start(), or build() and one run()");
            }
            running = run;
        }
        try {
            run.run();
        } finally {
            synchronized (lock) {
                running = null;
            }
        }
    }

    /**
     * Stops for good. It starts no more handlings, waits up to the drain timeout for those that run, and interrupts the
     * rest. Unfinished messages go back to the broker with no attempt spent. It returns within the drain timeout plus
     * 3 s, or at an interrupt, whose flag stays set. Closing again is harmless.
     */
    @Override
    public void close() {
        ConsumerLoop run;
        synchronized (lock) {
            run = running;
        }
        if (run != null) {
            run.startNothingMore();
        }
        Supervisor own = ownSupervisor;
        if (own != null) {
            own.close();
        }
        synchronized (lock) {
            closed = true; // only now, or our supervisor would take the loop's return for a failure
            run = running;
        }
        try {
            if (own == null && run != null) {
                run.stopAndWait();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The settings of a {@link MessageConsumer}. A queue and a handler are required. */
    public static final class Builder {
        private final String name;
        private final List<MessageInterceptor> innermostFirst = new ArrayList<>();
        private @Nullable Broker broker;
        private String queue = "";
        private @Nullable MessageHandler handler;
        private int minConcurrency = 1;
        private int maxConcurrency = 1;
        private int maxReadAhead = 1024;
        private Duration attemptTimeout = Duration.ofSeconds(30);
        private Retry retry = Retry.attempts(5).backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));
        private Predicate<Throwable> rejects = MessageRejectedException.class::isInstance;
        private Predicate<Throwable> outages = Outages::isKnown;
        private long outagePatience = Outages.PATIENCE.toNanos();
        private long drainTimeout = Duration.ofSeconds(8).toNanos();
        private TimeSource time = TimeSource.system();

        private Builder(String name) {
            this.name = name;
        }

        /** Sets the queue, or Kafka's topic, to consume. The consumer never closes the broker. */
        public Builder from(Broker broker, String queue) {
            if (requireNonNull(queue, "queue").isBlank()) {
                throw new IllegalArgumentException("The queue of consumer '" + name + "' has a blank name");
            }
            requireNonNull(broker, "broker").transport.checkConsumer(name, queue);
            this.broker = broker;
            this.queue = queue;
            return this;
        }

        /** Sets how many messages are handled at once, each on a thread; by default one. */
        public Builder concurrency(int concurrency) {
            return concurrency(concurrency, concurrency);
        }

        /** Lets the concurrency double twice a second while there is a backlog, and halve after each 5 s of calm. */
        public Builder concurrency(int min, int max) {
            Require.between(1, 10_000, min, "The concurrency of consumer '" + name + "'");
            maxConcurrency = Require.between(min, 10_000, max, "The greatest concurrency of consumer '" + name + "'");
            minConcurrency = min;
            return this;
        }

        /**
         * Limits the messages fetched before a thread is free; by default 1,024. Within that, a consumer reads ahead as
         * many as it has lately handled in 200 ms, and no more than 16 MiB at their recent size.
         */
        public Builder maxReadAhead(int messages) {
            maxReadAhead = Require.between(0, 10_000, messages, "The read-ahead of consumer '" + name + "'");
            return this;
        }

        /** Sets each handling's deadline, which guards inside it obey, and which interrupts it; by default 30 s. */
        public Builder attemptTimeout(Duration timeout) {
            Require.positive(timeout, "The attempt timeout of consumer '" + name + "'");
            attemptTimeout = timeout;
            return this;
        }

        /** Sets the attempts and their backoff, of a day at most; by default 5, from 1 s. No budget applies. */
        public Builder retry(Retry retry) {
            if (FailureDisposition.longestDelay(retry).compareTo(Duration.ofDays(1)) > 0) {
                throw new IllegalArgumentException(
                        "The retry of consumer '" + name + "' is " + retry + "; cap its backoff at a day or less");
            }
            this.retry = retry;
            return this;
        }

        /** Adds an exception, such as a parser's, that dead-letters a message at once, wrapped or not. */
        public Builder rejectOn(Class<? extends Exception> type) {
            rejects = rejects.or(requireNonNull(type, "type")::isInstance);
            return this;
        }

        /**
         * Adds an exception that means a dependency is down, wrapped or not. A guard's refusals and timeouts are among
         * them already, and so are a guarded client's 503, failed sockets and a database that is down or read-only.
         */
        public Builder outage(Class<? extends Exception> type) {
            outages = outages.or(requireNonNull(type, "type")::isInstance);
            return this;
        }

        /**
         * Sets about how long one message may keep meeting an outage while others succeed, before its failures cost
         * attempts; by default 15 min, and at most a day. This ends a message that makes its dependency time out. A
         * guard's refusal never costs an attempt.
         */
        public Builder outagePatience(Duration patience) {
            String setting = "The outage patience of consumer '" + name + "'";
            if (Require.notNegative(patience, setting) > Duration.ofDays(1).toNanos()) {
                throw new IllegalArgumentException(setting + " is " + patience + "; set it to a day or less");
            }
            outagePatience = patience.toNanos();
            return this;
        }

        /** Sets how long stopping waits for running handlings; by default 8 s, within a supervisor's stop timeout. */
        public Builder drainTimeout(Duration timeout) {
            drainTimeout = Require.notNegative(timeout, "The drain timeout of consumer '" + name + "'");
            return this;
        }

        /** Adds a wrapper around each handling. The first one added is the outermost. */
        public Builder intercept(MessageInterceptor interceptor) {
            innermostFirst.add(0, requireNonNull(interceptor, "interceptor"));
            return this;
        }

        /** Sets the clock, for tests. The drain timeout stays on real time. */
        public Builder timeSource(TimeSource time) {
            this.time = requireNonNull(time, "time");
            return this;
        }

        /** Sets a handler that is safe to run twice on one message. */
        public Builder handle(MessageHandler handler) {
            this.handler = requireNonNull(handler, "handler");
            return this;
        }

        /**
         * Sets a handler whose work in the inbox's database happens once for each message id. A message with no id, or
         * one that the inbox cannot store, is dead-lettered at once.
         */
        public Builder handleOnce(Inbox inbox, TransactionalHandler handler) {
            return handleOnce(
                    inbox,
                    message -> message.id()
                            .orElseThrow(() -> new MessageRejectedException(
                                    "The message has no id, so the inbox could not tell a repeat of it")),
                    RepeatedCopies.skip(inbox, name, handler));
        }

        /**
         * Like {@link #handleOnce(Inbox, TransactionalHandler)}, for senders that set no id. {@code idOf} must give
         * every copy of a message the same one, such as the order number in its body.
         */
        public Builder handleOnce(Inbox inbox, Function<? super Message, String> idOf, TransactionalHandler handler) {
            requireNonNull(inbox, "inbox");
            requireNonNull(idOf, "idOf");
            requireNonNull(handler, "handler");
            Identifiers.require(name, "consumer's name");
            return handle(message -> inbox.handleOnceUnlessInProgress(
                    name, storable(idOf.apply(message)), connection -> handler.handle(message, connection)));
        }

        private static String storable(String id) {
            try {
                Identifiers.require(id, "message id");
                return id;
            } catch (IllegalArgumentException e) {
                throw new MessageRejectedException("The inbox cannot store the message's id", e);
            }
        }

        /** Returns a consumer that does nothing until its {@link MessageConsumer#run()} is called. */
        public MessageConsumer build() {
            if (broker == null || handler == null) {
                throw new IllegalStateException("Consumer '" + name + "' has no "
                        + (broker == null ? "queue; call from(...)" : "handler; call handle(...) or handleOnce(...)"));
            }
            MessageHandler given = handler;
            List<MessageInterceptor> interceptors = List.copyOf(innermostFirst);
            Guard deadline =
                    Guard.builder(name).timeout(attemptTimeout).timeSource(time).build();
            return new MessageConsumer(new ConsumerSettings(
                    name,
                    broker.transport,
                    queue,
                    envelope -> new HandlerInvocation(given, interceptors, deadline, Message.received(envelope)).run(),
                    deadline,
                    minConcurrency,
                    maxConcurrency,
                    maxReadAhead,
                    retry,
                    rejects,
                    outages,
                    outagePatience,
                    drainTimeout,
                    time));
        }

        /** Returns a running consumer, without waiting for the broker. It keeps the JVM alive until it is closed. */
        public MessageConsumer start() {
            MessageConsumer consumer = build();
            consumer.ownSupervisor = Supervisor.builder(name)
                    .worker("consumer", consumer::run)
                    .outage(Throwable.class) // nobody would hear of it giving up, so it never does
                    .stopTimeout(Duration.ofNanos(Nanos.plus(drainTimeout, ConsumerLoop.CLEAN_UP)))
                    .start();
            return consumer;
        }
    }
}
