package dev.seawall.spi;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.driver.ThreadState;
import java.util.ArrayDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One subscription of a {@link StreamCall} to its source. It keeps its permit until it calls {@link #end} or
 * {@link #emitLast}, which it must do on every path, also after {@link #stop}.
 *
 * @param <T> the items
 */
@SuppressWarnings("NullAway.Init") // begin() sets the rest
public abstract class StreamAttempt<T extends @Nullable Object> {
    /** For the items that come while another thread decides, or is in the reader. Past it, the source has to wait. */
    private static final int MOST_UNREAD = 256;

    private static final Object NULL_ITEM = new Object();

    private final CompletableFuture<Object> stage = new StreamStage(this::watched);
    private StreamCall<T> owner;
    private StreamLease lease;
    /** Outlives the attempt's own scope, which ends with the first item. */
    private ScopeNode scope;

    /** The lock too, which is never held while other code runs. */
    private final ArrayDeque<Object> unread = new ArrayDeque<>(1);

    @GuardedBy("unread")
    private @Nullable Object first;

    @GuardedBy("unread")
    private boolean ended;

    /** Set once, together with {@code ended}, so whoever has seen the end may read it with no lock. */
    private @Nullable Throwable failure;

    @GuardedBy("unread")
    private @Nullable RuntimeException stopReason;
    /** True until the guard chooses this attempt, while a thread calls the reader, and once it has heard of the end. */
    @GuardedBy("unread")
    private boolean readerIsBusy = true;

    /** The thread that is opening the source or calling the reader, and so cannot wait for either. */
    private @Nullable Thread busyThread;

    /** Its first item was a failure, and the fallback has begun. */
    private boolean passedOver;

    /** For subclasses. */
    protected StreamAttempt() {}

    /**
     * Starts the source, and asks it for one item or for as many as the reader wants. If it throws, that ends the attempt.
     *
     * @param context what the source's own guarded calls are to obey, on any thread and for as long as the stream lives
     */
    protected abstract void open(CallContext context);

    /**
     * Says, after {@link #open}, that the guard is listening. A source that starts only now has its first item decided and
     * read before {@link #emit} returns, as it would with no guard. By default it does nothing.
     */
    protected void onGuardListening() {}

    private void watched() {
        synchronized (unread) {
            busyThread = null;
        }
        onGuardListening();
    }

    /** Asks the source for the rest, since the reader has had the first item. By default it does nothing. */
    protected void resume() {}

    /**
     * Stops the source, because time has run out or nobody wants its items. It is called once at most, on any thread, and
     * possibly before or during {@link #open}.
     */
    protected abstract void stop(RuntimeException reason);

    /** Passes an item on. */
    public final void emit(T item) {
        if (accept(item, false)) {
            noteActivity();
            passOn();
        }
    }

    /** Passes an item on and ends the stream. The permit is free by the time that the reader has the item. */
    public final void emitLast(T item) {
        if (accept(item, true)) {
            afterEnd();
        } else {
            end(null);
        }
    }

    /** Says that the source has stopped: with null if it is complete, or else with its failure. Later calls do nothing. */
    public final void end(@Nullable Throwable thrown) {
        synchronized (unread) {
            if (ended) {
                return;
            }
            ended = true;
            failure = thrown;
        }
        afterEnd();
    }

    private boolean accept(T item, boolean isLast) {
        boolean overflows;
        synchronized (unread) {
            overflows = !awaitRoom();
            if (isWanted() && !overflows) {
                Object boxed = item == null ? NULL_ITEM : item;
                unread.add(boxed);
                first = first == null ? boxed : first;
                ended = isLast;
                return true;
            }
        }
        owner.discard(item);
        if (overflows) {
            abort(new IllegalStateException(
                    "The source has sent over " + MOST_UNREAD + " items before its reader could take one"));
        }
        return false;
    }

    @GuardedBy("unread")
    private boolean isWanted() {
        return !ended && stopReason == null && !passedOver;
    }

    /** With no guard, the source's thread would spend this time in the reader. The stream's timeouts end the wait. */
    @GuardedBy("unread")
    private boolean awaitRoom() {
        while (unread.size() == MOST_UNREAD && isWanted()) {
            if (Thread.currentThread().equals(busyThread)) {
                return false;
            }
            try {
                unread.wait();
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                return false;
            }
        }
        return true;
    }

    final void passOver() {
        synchronized (unread) {
            passedOver = true;
            unread.notifyAll();
        }
    }

    private void afterEnd() {
        scope.finish();
        lease.sourceEnded(failure);
        if (hasItem()) {
            passOn();
            return;
        }
        Throwable thrown = ending();
        if (thrown == null) {
            stage.complete(this);
        } else { // the guard takes one such wrapper off
            stage.completeExceptionally(
                    thrown instanceof CompletionException ? new CompletionException(thrown) : thrown);
        }
    }

    private void passOn() {
        if (stage.isDone() || !stage.complete(this)) {
            deliver(false);
        }
    }

    @SuppressWarnings("unchecked") // only StreamAdapter and StreamCall see the stage's value
    final CompletionStage<T> begin(StreamCall<T> from, boolean isFallback) {
        owner = from;
        busyThread = Thread.currentThread();
        ThreadState thread = ThreadState.current();
        ContextState attempt = thread.context();
        ScopeNode around = requireNonNull(attempt.scope, "A stream's work runs only inside its guard");
        scope = new ScopeNode(around, around.attemptNumber(), true, from.call.guard.callbackFailures);
        ContextState limits = from.idleTimeout == 0 || isFallback ? attempt : from.call.parent;
        lease = new StreamLease(from, this, limits);
        around.onCancel(this::cancel);
        try (Registration attached = thread.attach(limits.withScope(scope))) {
            open(CallContext.current());
        } catch (Throwable thrown) {
            end(thrown);
        }
        return (CompletionStage<T>) stage;
    }

    /** The guard has made this attempt's stream the call's result. */
    final void choose() {
        if (!hasEnded()) {
            lease.watch();
        }
        deliver(true);
        try {
            if (!hasEnded()) {
                resume();
            }
        } catch (RuntimeException thrown) {
            abort(thrown);
        }
    }

    private void deliver(boolean justChosen) {
        synchronized (unread) {
            if (readerIsBusy && !justChosen) {
                return;
            }
            readerIsBusy = true;
            busyThread = Thread.currentThread();
        }
        // The source's thread may be in the attempt's context, which must not reach the code that comes after the
        // guard.
        try (Registration attached = ThreadState.current().attach(owner.call.parent)) {
            while (deliverNext()) {}
        }
    }

    private boolean deliverNext() {
        Object next;
        boolean sourceHasEnded;
        synchronized (unread) {
            if (unread.size() == MOST_UNREAD) {
                unread.notifyAll();
            }
            next = unread.poll();
            sourceHasEnded = ended;
            if (next == null && !ended && stopReason == null) {
                readerIsBusy = false;
                busyThread = null;
                return false;
            }
        }
        if (sourceHasEnded) {
            lease.sourceEnded(failure); // its own thread may not be there yet, and the reader may call again at once
        }
        if (next == null) {
            owner.tellEnd(ending());
        } else {
            owner.tellItem(unboxed(next));
        }
        return next != null;
    }

    final void cancel() {
        synchronized (unread) {
            if (ended && unread.isEmpty()) {
                return; // many readers cancel after the last item, and an exception is costly
            }
        }
        abort(new CancellationException("The stream was given up"));
    }

    /** Stops the source and the guarded calls inside it, drops what is unread, and tells the reader why. */
    final void abort(RuntimeException reason) {
        Object[] dropped;
        boolean running;
        synchronized (unread) {
            if (stopReason != null) {
                return;
            }
            stopReason = reason;
            running = !ended;
            dropped = unread.toArray();
            unread.clear();
            unread.notifyAll();
        }
        for (Object item : dropped) {
            owner.discardFrom(this, unboxed(item));
        }
        if (running) {
            Runnable hooksInside = scope.cancel(); // first, or a source that ends at once would take them with it
            try {
                stop(reason);
            } catch (Throwable thrown) {
                owner.call.guard.callbackFailures.accept(thrown);
                end(reason);
            }
            hooksInside.run();
            lease.awaitSource();
        }
        deliver(false);
    }

    private @Nullable Throwable ending() {
        synchronized (unread) {
            return stopReason == null ? failure : stopReason;
        }
    }

    final boolean wasStopped() {
        synchronized (unread) {
            return stopReason != null;
        }
    }

    final boolean isReaderBusy() {
        synchronized (unread) {
            return readerIsBusy;
        }
    }

    final boolean hasEnded() {
        synchronized (unread) {
            return ended;
        }
    }

    final boolean hasItem() {
        synchronized (unread) {
            return first != null;
        }
    }

    final @Nullable T firstItem() {
        synchronized (unread) {
            return first == null ? null : unboxed(first);
        }
    }

    final Lease.Terms leaseTerms() {
        synchronized (unread) {
            if (ended && failure == null) {
                return Lease.Terms.NONE;
            }
        }
        return owner.idleTimeout == 0 ? Lease.Terms.CALL : Lease.Terms.PERMIT;
    }

    final void noteActivity() {
        lease.itemArrived();
    }

    final void hold(Lease granted) {
        lease.hold(granted);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // it is null only where T is nullable
    private T unboxed(Object item) {
        return item == NULL_ITEM ? null : (T) item;
    }
}
