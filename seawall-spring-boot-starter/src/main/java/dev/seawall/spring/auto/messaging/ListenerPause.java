package dev.seawall.spring.auto.messaging;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.GuardStats;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.Backoff;
import dev.seawall.jdbc.internal.Outages;
import dev.seawall.spi.WorkScope;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides for one listener container which failures it waits out. Its host's error handling gets the others.
 *
 * <p>A listener cannot pass over a message, so a failed socket is an outage only inside a guard. Elsewhere Seawall has
 * had no hand in the failure, and the address may be the message's own.
 */
final class ListenerPause {
    private static final TimeSource TIME = TimeSource.system();
    private static final ThreadLocal<Try> CURRENT = new ThreadLocal<>();
    private static final long LOOK_AGAIN_NANOS = 100_000_000L;
    private static final int MOST_WAITING_MESSAGES = 1000;

    /** What has happened to one message since it first met an outage. */
    private static final class History {
        int tries;
        long lastTry;
        long successesThen;

        /** For how long it has failed although its dependency seemed to work. */
        long failedAlone;
    }

    private final String listener;
    private final Dependencies dependencies;
    private final long patience;
    private final Map<Object, History> waiting = new LinkedHashMap<>();
    private long successes;
    private boolean paused;

    ListenerPause(String listener, Dependencies dependencies) {
        this.listener = listener;
        this.dependencies = dependencies;
        patience = Nanos.of(
                dependencies.started.values().find(Keys.OUTAGE_PATIENCE).orElse(Outages.PATIENCE));
    }

    /** Begins this thread's try at a message. The identity must be equal for each try and delivery of that message. */
    Try begin(Supplier<Object> identity) {
        forgetTry();
        Try begun = new Try(identity);
        CURRENT.set(begun);
        return begun;
    }

    static Optional<Try> currentTry() {
        return Optional.ofNullable(CURRENT.get());
    }

    static void forgetTry() {
        currentTry().ifPresent(last -> last.attached.close());
        CURRENT.remove();
    }

    /** Waits for that long, and returns false if the condition or an interrupt has ended the wait. */
    static boolean sleepWhile(BooleanSupplier condition, long nanos) {
        long until = Nanos.plus(TIME.nanoTime(), nanos);
        while (condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            if (TIME.nanoTime() >= until) {
                return true;
            }
            TIME.parkUntil(Math.min(until, TIME.nanoTime() + LOOK_AGAIN_NANOS));
        }
        return false;
    }

    /** One run of the listener on one message or batch. */
    final class Try {
        private final WorkScope scope = WorkScope.forRequest();
        private final Registration attached = scope.attach();
        private final Supplier<Object> identity;
        private @Nullable Throwable judged;
        private int outages;

        private Try(Supplier<Object> identity) {
            this.identity = identity;
        }

        void succeeded() {
            boolean resumed;
            synchronized (waiting) {
                successes++;
                if (!waiting.isEmpty() && judged == null) { // or an error handler has only swallowed its failure
                    waiting.remove(identity.get());
                }
                resumed = paused;
                paused = false;
            }
            if (resumed) {
                log(Level.INFO, "resumed");
            }
        }

        /** Several layers of error handling ask about one failure, each with a wrapper of its own around it. */
        @SuppressWarnings("ReferenceEquality")
        boolean waitsOut(Throwable thrown) {
            List<Throwable> causes = Causes.of(thrown).toList();
            Throwable root = causes.get(causes.size() - 1);
            if (root != judged) {
                judged = root;
                outages = countOutage(causes);
            }
            return outages > 0;
        }

        boolean isFirstOutage() {
            return outages == 1;
        }

        /** Whether an earlier try at this message has met an outage. */
        boolean followsOutage() {
            synchronized (waiting) {
                return !waiting.isEmpty() && waiting.containsKey(identity.get());
            }
        }

        /** How long to wait before the next try. */
        long pause() {
            return Backoff.IN_OUTAGE.waitAfter(outages, TIME);
        }

        /** Returns how many outages the message has met with this one, or 0 if it is itself to blame. */
        private int countOutage(List<Throwable> causes) {
            Outages.Reason reason =
                    Outages.reasonFor(causes, scope.outageOf().isPresent(), Outages::isOfAGuardOrDatabase);
            if (reason == Outages.Reason.MESSAGE) {
                return 0;
            }
            Throwable thrown = causes.get(0);
            CallTimeoutException timeout = Causes.find(thrown, CallTimeoutException.class);
            Optional<GuardStats> guard = guardOf(thrown);
            // A borrow from a database that refuses every write is a success too.
            boolean successesTell = reason == Outages.Reason.OUTAGE && Causes.find(thrown, SQLException.class) == null;
            long ofGuard = guard.filter(any -> successesTell)
                    .map(stats -> stats.calls(Outcome.SUCCESS))
                    .orElse(0L);
            boolean seemsAlive = guard.filter(stats -> stats.keys() > 0).isPresent()
                    || (timeout != null && Outages.databaseAnswered(timeout));
            return count(causes, reason, seemsAlive, ofGuard);
        }

        private Optional<GuardStats> guardOf(Throwable thrown) {
            return Optional.ofNullable(Causes.find(thrown, GuardException.class))
                    .map(GuardException::guardName)
                    .or(scope::outageOf)
                    .map(dependencies::named)
                    .map(name -> dependencies.config.guard(name).stats());
        }

        private int count(List<Throwable> causes, Outages.Reason reason, boolean seemsAlive, long successesOfGuard) {
            long now = TIME.nanoTime();
            boolean blamed;
            boolean isNews;
            int tries;
            synchronized (waiting) {
                History history = waiting.computeIfAbsent(identity.get(), first -> new History());
                if (waiting.size() > MOST_WAITING_MESSAGES) {
                    waiting.remove(waiting.keySet().iterator().next());
                }
                boolean wasBlamed = history.failedAlone > patience;
                boolean othersSucceed =
                        reason == Outages.Reason.OUTAGE && successes + successesOfGuard > history.successesThen;
                boolean alone = history.tries > 0 && (seemsAlive || othersSucceed);
                history.failedAlone += alone ? now - history.lastTry : 0;
                history.lastTry = now;
                history.successesThen = successes + successesOfGuard;
                tries = history.tries = Math.min(history.tries + 1, 30);
                blamed = history.failedAlone > patience && (alone || reason == Outages.Reason.OUTAGE);
                isNews = blamed ? !wasBlamed : !paused && tries == 1;
                paused |= !blamed && tries == 1;
            }
            if (isNews) {
                String with = causes.stream()
                        .map(cause -> cause.getClass().getName())
                        .collect(Collectors.joining(", caused by "));
                log(
                        Level.WARNING,
                        (blamed
                                        ? "gives a message to its error handler, since only that one has failed for "
                                                + Nanos.describe(patience)
                                        : "waits for a dependency, and keeps its message")
                                + ". It failed with " + with);
            }
            return blamed ? 0 : tries;
        }
    }

    private void log(Level level, String what) {
        Dependencies.LOG.log(level, "listener '" + listener + "' " + what);
    }
}
