package dev.seawall.internal.call;

import dev.seawall.GuardListener;
import dev.seawall.Outcome;
import dev.seawall.Registration;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Registrations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A fixed set of listeners, each contained so that what it throws reaches neither the call nor the others. */
public final class ListenerGroup {
    private final List<GuardListener> all;
    private final @Nullable ClassLoader loader;
    private final Consumer<Throwable> onFailure;

    ListenerGroup(List<GuardListener> all, @Nullable ClassLoader loader, Consumer<Throwable> onFailure) {
        this.all = all;
        this.loader = loader;
        this.onFailure = onFailure;
    }

    /** Announces a call, and returns the listeners for the rest of it. */
    ListenerGroup callStarted() {
        List<GuardListener> forCall = null;
        for (int i = 0; i < all.size(); i++) {
            try {
                GuardListener forThisCall = all.get(i).onCallStart();
                if (forThisCall != all.get(i)) {
                    forCall = forCall == null ? new ArrayList<>(all) : forCall;
                    forCall.set(i, forThisCall);
                }
            } catch (Throwable thrown) {
                onFailure.accept(thrown);
            }
        }
        return forCall == null ? this : new ListenerGroup(forCall, loader, onFailure);
    }

    public Registration attemptStarted(int number) {
        return Registrations.openAll(all, listener -> listener.onAttemptStart(number), onFailure);
    }

    void attemptEnded(int number, CallOutcome outcome, long nanos) {
        tell(listener -> listener.onAttemptEnd(number, outcome.outcome(), Duration.ofNanos(nanos), outcome.thrown));
    }

    void retrying(int number, long backoff) {
        tell(listener -> listener.onRetry(number, Duration.ofNanos(backoff)));
    }

    public void fallingBack(Exception failure) {
        tell(listener -> listener.onFallback(failure));
    }

    void callEnded(Outcome outcome, long nanos, @Nullable Throwable failure) {
        tell(listener -> listener.onCallEnd(outcome, Duration.ofNanos(nanos), failure));
    }

    private void tell(Consumer<GuardListener> event) {
        for (int i = 0; i < all.size(); i++) {
            try (Registration used = ClassLoaders.use(loader)) {
                event.accept(all.get(i));
            } catch (Throwable thrown) {
                onFailure.accept(thrown);
            }
        }
    }
}
