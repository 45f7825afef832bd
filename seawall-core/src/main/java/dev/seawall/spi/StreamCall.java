package dev.seawall.spi;

import dev.seawall.FailedResultException;
import dev.seawall.Fallback;
import dev.seawall.Work;
import dev.seawall.internal.Require;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.driver.StreamWork;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One guarded call to a source that pushes its items, and the reader of those items. The first item decides an attempt:
 * until then the guard may retry, hedge or fall back, and from then on the stream is not repeated and keeps its permit
 * until it ends. The call's {@code Operation}, if it has one, judges that first item and releases every unread one.
 *
 * <p>Start it with {@code follow(guard.callAsync(operation, work()))}. The reader's methods run one at a time, in the
 * context of the code that did so.
 *
 * @param <T> the items
 */
public abstract class StreamCall<T extends @Nullable Object> {
    final long idleTimeout;

    /** Both are set as the guard is called, before any attempt. */
    @SuppressWarnings("NullAway.Init")
    Call call;

    @SuppressWarnings("NullAway.Init")
    CallAdapter<@Nullable Object> operation;

    // Whoever writes one of these two then reads `cancelled`, and cancel() does the reverse, so none is missed.
    private volatile @Nullable CompletableFuture<?> decision;
    private volatile @Nullable StreamAttempt<?> chosen;
    private volatile boolean cancelled;

    private volatile @Nullable StreamAttempt<T> fallback;

    /**
     * Makes a call whose stream must end within the guard's timeouts. With an {@code idleTimeout}, those bound only the wait
     * for the first item, and the stream lives until no item has come for that long, or the caller's deadline passes.
     */
    protected StreamCall(@Nullable Duration idleTimeout) {
        this.idleTimeout = idleTimeout == null ? 0 : Require.positive(idleTimeout, "The stream's idle timeout");
    }

    /** Returns a new attempt, which the guard then opens. */
    protected abstract StreamAttempt<T> newAttempt();

    /** Takes the next item of the attempt that the guard has chosen. */
    protected abstract void onItem(T item);

    /** Takes the end of the call: null if the stream is complete, and otherwise what a blocking call would throw. */
    protected abstract void onEnd(@Nullable Throwable failure);

    /**
     * Returns whether the reader has asked for an item that it has not had. If not, or if it is still in {@link #onItem}, a
     * timeout is its own doing, and the breaker does not count it.
     */
    protected abstract boolean isWaitingForItem();

    /** Releases an item that the reader will not get, if the operation has not. By default it does nothing. */
    protected void onDiscard(T item) {}

    /** Returns the work to give to {@code callAsync}, as it is and once only. */
    public final Work<CompletionStage<T>, Exception> work() {
        return new StreamWork<T>() {
            @Override
            protected CallAdapter<@Nullable Object> adapt(Call guarded, CallAdapter<@Nullable Object> ofItems) {
                call = guarded;
                operation = ofItems;
                return new StreamAdapter(ofItems);
            }

            @Override
            public CompletionStage<T> call() {
                return newAttempt().begin(StreamCall.this, false);
            }
        };
    }

    /** Returns a fallback for {@code callAsyncWithAsyncFallback}. Its stream takes no permit, and obeys the caller's deadline. */
    public final Fallback<CompletionStage<T>, Exception> fallback(
            Function<? super Exception, ? extends StreamAttempt<T>> recovery) {
        return failure -> {
            if (failure instanceof FailedResultException failed && failed.result() instanceof StreamAttempt<?> stream) {
                stream.passOver();
            }
            StreamAttempt<T> attempt = recovery.apply((Exception) withItemAsResult(failure));
            fallback = attempt;
            return attempt.begin(this, true);
        };
    }

    /** Reads from the call that the guard has started. Use the future for nothing else: its value is not an item. */
    @SuppressWarnings("FutureReturnValueIgnored") // decided() contains what the reader throws
    public final void follow(CompletableFuture<T> started) {
        CompletableFuture<?> untyped = started;
        decision = untyped;
        if (cancelled) {
            untyped.cancel(false);
        }
        untyped.whenComplete(this::decided);
    }

    /** Gives the call up. The reader hears no more, except of an item that is on its way to it just now. */
    public final void cancel() {
        cancelled = true;
        CompletableFuture<?> pending = decision;
        if (pending != null && !pending.isDone()) {
            pending.cancel(false);
        }
        StreamAttempt<?> stream = chosen;
        if (stream != null) {
            stream.cancel();
        }
    }

    /** Restarts the idle timeout, for a stream that shows life by other means than its items. */
    public final void noteActivity() {
        StreamAttempt<?> stream = chosen;
        if (stream != null) {
            stream.noteActivity();
        }
    }

    /** Returns whether {@link #cancel()} has been called. */
    public final boolean isCancelled() {
        return cancelled;
    }

    /** Releases an item that the reader has been given and could not pass on. */
    @SuppressWarnings("NullAway") // the item is null only where T is nullable
    public final void discard(T item) {
        try {
            if (item != null && !operation.discard(item)) {
                onDiscard(item);
            }
        } catch (Throwable thrown) {
            call.guard.callbackFailures.accept(thrown);
        }
    }

    /** A fallback may answer with the very item that has counted as a failure. */
    final void discardFrom(StreamAttempt<T> attempt, T item) {
        StreamAttempt<T> recovery = fallback;
        if (recovery == null || recovery == attempt || recovery.firstItem() != item) {
            discard(item);
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"})
    private void decided(@Nullable Object result, @Nullable Throwable failure) {
        if (result instanceof StreamAttempt<?> stream) {
            chosen = stream;
            if (cancelled) {
                stream.cancel();
            } else {
                stream.choose();
            }
        } else if (failure != null) {
            tellEnd(withItemAsResult(failure));
        } else { // an interceptor has answered in place of the work
            if (result != null) {
                tellItem((T) result);
            }
            tellEnd(null);
        }
    }

    final void tellItem(T item) {
        if (cancelled) {
            discard(item);
            return;
        }
        try {
            onItem(item);
        } catch (Throwable thrown) {
            tellEnd(thrown);
            cancel();
        }
    }

    final void tellEnd(@Nullable Throwable failure) {
        try {
            if (!cancelled) {
                onEnd(failure);
            }
        } catch (Throwable thrown) {
            call.guard.callbackFailures.accept(thrown);
        }
    }

    private static Throwable withItemAsResult(Throwable failure) {
        return failure instanceof FailedResultException failed && failed.result() instanceof StreamAttempt<?> stream
                ? new FailedResultException(failed.guardName(), stream.firstItem())
                : failure;
    }
}
