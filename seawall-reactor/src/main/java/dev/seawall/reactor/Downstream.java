package dev.seawall.reactor;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.CallTimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * The subscriber and its demand. The first element decides an attempt, so it is asked for even if the subscriber has not
 * asked yet. It then waits here, and the stream's end waits behind it.
 */
final class Downstream<T> {
    private final CoreSubscriber<? super T> subscriber;
    private final Consumer<T> discard;
    private final AtomicLong requested = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();

    /** True from when the first element is held until the subscriber has had it. */
    private volatile boolean holding;

    @GuardedBy("this")
    private @Nullable T held;

    @GuardedBy("this")
    private @Nullable Runnable heldEnd;

    @GuardedBy("this")
    private boolean cancelled;

    Downstream(CoreSubscriber<? super T> subscriber, Consumer<T> discard) {
        this.subscriber = subscriber;
        this.discard = discard;
    }

    /** Returns how many elements a source should have been asked for, in all. */
    long wanted() {
        long total = requested.get(); // first, since an element is held only while this is zero
        return holding ? 1 : Math.max(1, total);
    }

    boolean isWaiting() {
        return delivered.get() < requested.get();
    }

    void request(long count) {
        requested.accumulateAndGet(count, Operators::addCap);
        T first = takeHeld();
        if (first == null) {
            return;
        }
        deliver(first);
        Runnable end;
        synchronized (this) {
            holding = false;
            end = cancelled ? null : heldEnd;
        }
        if (end != null) {
            end.run();
        }
    }

    void onNext(T element) {
        if (requested.get() == 0) {
            boolean unwanted;
            synchronized (this) {
                unwanted = cancelled;
                if (!unwanted && requested.get() == 0) {
                    held = element;
                    holding = true;
                    return;
                }
            }
            if (unwanted) {
                discard.accept(element);
                return;
            }
        }
        deliver(element);
    }

    private void deliver(T element) {
        subscriber.onNext(element);
        delivered.incrementAndGet();
    }

    void onEnd(@Nullable Throwable failure) {
        Runnable end = failure == null ? subscriber::onComplete : () -> subscriber.onError(failure);
        T late = failure instanceof CallTimeoutException ? takeHeld() : null;
        if (late != null) {
            discard.accept(late);
        } else if (holding) {
            synchronized (this) {
                if (holding) {
                    heldEnd = end;
                    return;
                }
            }
        }
        end.run();
    }

    void cancel() {
        synchronized (this) {
            cancelled = true;
        }
        T unread = takeHeld();
        if (unread != null) {
            discard.accept(unread);
        }
    }

    private synchronized @Nullable T takeHeld() {
        T taken = held;
        held = null;
        return taken;
    }
}
