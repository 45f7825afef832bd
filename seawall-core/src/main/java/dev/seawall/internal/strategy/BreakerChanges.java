package dev.seawall.internal.strategy;

import dev.seawall.CircuitBreaker.State;
import dev.seawall.Registration;
import dev.seawall.internal.CallbackFailures;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Logs;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes a breaker's changes of state under its lock, and tells the log and the listeners later, in order, outside it. */
public final class BreakerChanges {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    /** Behind a listener that is stuck, the oldest changes are dropped. */
    private static final int MAX_UNTOLD = 64;

    private record Change(State state, boolean onlyWatching, Supplier<String> reason) {}

    private final List<Consumer<State>> listeners = new CopyOnWriteArrayList<>();
    private final CallbackFailures failures = new CallbackFailures("a circuit breaker");
    private final ArrayDeque<Change> untold = new ArrayDeque<>();
    private volatile boolean anyUntold;
    private boolean someoneIsTelling;

    private volatile String owner = "'?'";

    /** False for a route's breaker while the whole dependency's is not closed, since that one's log says enough. */
    private final BooleanSupplier isWorthSaying;

    /** Whether the log has said that it is open. */
    private volatile boolean saidOut;

    BreakerChanges() {
        isWorthSaying = () -> true;
    }

    private BreakerChanges(String owner, BooleanSupplier isWorthSaying) {
        this.owner = owner;
        this.isWorthSaying = isWorthSaying;
    }

    BreakerChanges forRoute(String route, BooleanSupplier othersWork) {
        return new BreakerChanges(owner + " for '" + PartReport.nameOfRoute(route) + "'", othersWork);
    }

    /** Says whose breaker it is, for the log. */
    public void setOwner(String description) {
        owner = description;
    }

    public Registration add(Consumer<State> listener) {
        ClassLoader loader = ClassLoaders.current();
        Consumer<State> withLoader = state -> {
            try (Registration used = ClassLoaders.use(loader)) {
                listener.accept(state);
            }
        };
        listeners.add(withLoader);
        return () -> listeners.remove(withLoader);
    }

    synchronized void note(State state, boolean watchOnly, Supplier<String> reason) {
        if (untold.size() == MAX_UNTOLD) {
            untold.remove();
        }
        untold.add(new Change(state, watchOnly, reason));
        anyUntold = true;
    }

    public void tell() {
        if (anyUntold) {
            for (Change change = next(false); change != null; change = next(true)) {
                tell(this::log, change);
                for (Consumer<State> listener : listeners) {
                    tell(listener, change.state());
                }
            }
        }
    }

    private <T> void tell(Consumer<T> listener, T news) {
        try {
            listener.accept(news);
        } catch (Throwable thrown) {
            failures.accept(thrown);
        }
    }

    private void log(Change change) {
        State state = change.state();
        // Only going out and coming back are logged. Failed trials are in the summaries of failed calls.
        if (state == State.OPEN ? saidOut || !isWorthSaying.getAsBoolean() : state == State.HALF_OPEN || !saidOut) {
            return;
        }
        saidOut = state == State.OPEN;
        String word = state.name().toLowerCase(Locale.ROOT).replace('_', '-');
        LOG.log(
                state == State.OPEN ? Level.WARNING : Level.INFO,
                "The breaker of " + owner + " is " + word
                        + (change.onlyWatching() && state != State.CLOSED
                                ? ", but only watches, and refuses nothing"
                                : "")
                        + change.reason().get());
    }

    private synchronized @Nullable Change next(boolean iAmTelling) {
        if (someoneIsTelling && !iAmTelling) {
            return null;
        }
        Change change = untold.poll();
        someoneIsTelling = change != null;
        anyUntold = !untold.isEmpty();
        return change;
    }
}
