package dev.seawall.http;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.internal.Nanos;
import java.net.http.HttpResponse.BodySubscriber;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Stands between the connection and the caller's subscriber, which may be connected late or never. It reports the
 * body's end, and can cut it short from any thread without overlapping the signals that the subscriber gets.
 */
final class WatchedBody<T> implements BodySubscriber<T>, Flow.Subscription {
    private final CompletableFuture<T> forClient = new CompletableFuture<>();
    private final CompletableFuture<T> read = new CompletableFuture<>();
    private final CompletableFuture<@Nullable Void> end = new CompletableFuture<>();
    private final AtomicLong demand = new AtomicLong();
    private volatile Runnable onData = () -> {};

    private volatile Flow.@Nullable Subscription wire;

    @GuardedBy("this")
    private @Nullable BodySubscriber<T> subscriber;

    @GuardedBy("this")
    private boolean subscribed;
    /** Calls into the subscriber that have not returned. The last to return passes on what became due meanwhile. */
    @GuardedBy("this")
    private int signalsRunning;

    @GuardedBy("this")
    private boolean ended;

    @GuardedBy("this")
    private @Nullable Throwable failure;

    @GuardedBy("this")
    private boolean endSignalled;

    @GuardedBy("this")
    private boolean aborted;

    /** Lets {@code send} return at the headers. */
    @SuppressWarnings("NullAway") // nobody looks at this body
    void returnAtOnce() {
        forClient.complete(null);
    }

    void returnWhen(CompletionStage<T> body) {
        forward(body, forClient);
    }

    /** Returns what the subscriber makes of the body. */
    CompletableFuture<T> connect(BodySubscriber<T> to) {
        synchronized (this) {
            subscriber = to;
        }
        signalWhatIsDue();
        forward(to.getBody(), read);
        return read;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void forward(CompletionStage<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, thrown) -> {
            if (thrown == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(GuardedSender.unwrap(thrown));
            }
        });
    }

    /** Completes when the body has ended or been dropped; exceptionally if the connection failed. */
    CompletableFuture<@Nullable Void> end() {
        return end;
    }

    synchronized boolean hasCompleted() {
        return ended && failure == null;
    }

    /** Returns whether the reader is waiting for the server, rather than the other way round. */
    boolean isWaitingForData() {
        return demand.get() > 0;
    }

    void onData(Runnable listener) {
        onData = listener;
    }

    /** Fails the subscriber and frees the connection, unless the body has ended. */
    void abort(Throwable reason) {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            aborted = true;
            failure = reason;
        }
        // The subscriber hears first: cancelling alone leaves a reader blocked on Java 17.
        try {
            signalWhatIsDue();
        } finally {
            cancel();
            read.completeExceptionally(reason);
            forClient.completeExceptionally(reason);
        }
    }

    @Override
    public CompletionStage<T> getBody() {
        return forClient;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        boolean tooLate;
        synchronized (this) {
            wire = subscription;
            tooLate = aborted;
        }
        signalWhatIsDue();
        if (tooLate) {
            subscription.cancel();
        }
    }

    @Override
    public void onNext(List<ByteBuffer> data) {
        BodySubscriber<T> to;
        synchronized (this) {
            to = ended ? null : subscriber;
            if (to == null) {
                return;
            }
            signalsRunning++;
        }
        onData.run(); // first, so that whoever sees no demand also sees that data has just come
        demand.decrementAndGet();
        try {
            to.onNext(data);
        } finally {
            synchronized (this) {
                signalsRunning--;
            }
            signalWhatIsDue();
        }
    }

    @Override
    public void onError(Throwable thrown) {
        endWith(thrown);
    }

    @Override
    public void onComplete() {
        endWith(null);
    }

    private void endWith(@Nullable Throwable thrown) {
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            failure = thrown;
        }
        // The permit is back before the reader sees the end.
        if (thrown == null) {
            end.complete(null);
        } else {
            end.completeExceptionally(thrown);
        }
        signalWhatIsDue();
    }

    private void signalWhatIsDue() {
        for (Runnable signal = nextSignal(); signal != null; signal = nextSignal()) {
            try {
                signal.run();
            } finally {
                synchronized (this) {
                    signalsRunning--;
                }
            }
        }
    }

    private synchronized @Nullable Runnable nextSignal() {
        BodySubscriber<T> to = subscriber;
        if (to == null || signalsRunning > 0 || (wire == null && !ended)) {
            return null;
        }
        if (!subscribed) {
            subscribed = true;
            signalsRunning++;
            return () -> to.onSubscribe(this);
        }
        if (ended && !endSignalled) {
            endSignalled = true;
            signalsRunning++;
            Throwable thrown = failure;
            return thrown == null ? to::onComplete : () -> to.onError(thrown);
        }
        return null;
    }

    @Override
    public void request(long count) {
        demand.accumulateAndGet(Math.max(0, count), Nanos::plus); // saturates
        Flow.Subscription subscription = wire;
        if (subscription != null) {
            subscription.request(count);
        }
    }

    @Override
    public void cancel() {
        Flow.Subscription subscription = wire;
        end.complete(null);
        if (subscription != null) {
            subscription.cancel();
        }
    }
}
