package dev.seawall.spi;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Tells a guard what it needs to know about an adapter's calls. Override what differs from a plain callback, and pass
 * it to {@code Operation.of}. The guard may call these methods on any thread, and for overlapping attempts at once.
 *
 * @param <T> the result of an attempt
 */
public abstract class CallAdapter<T extends @Nullable Object> {
    private final int traits;

    /** Makes an adapter whose calls have these traits. */
    protected CallAdapter(CallTrait... traits) {
        int bits = 0;
        for (CallTrait trait : traits) {
            bits |= trait.bit;
        }
        this.traits = bits;
    }

    /** Returns whether its calls have this trait. */
    public final boolean has(CallTrait trait) {
        return (traits & trait.bit) != 0;
    }

    final CallTrait allTraits() {
        return new CallTrait(traits);
    }

    /** Says what a result means. By default it is a success. */
    public Verdict judgeResult(T result) {
        return Verdict.SUCCESS;
    }

    /** Says what an exception means, by default a failure. It is asked only about those that are neither a refusal, a cancellation, nor ignored by the guard. */
    public Verdict judgeException(Exception thrown) {
        return Verdict.FAILURE;
    }

    /**
     * Names the kind of call, with no ids or other data in it, so that one kind that fails shuts out no other. By default it
     * is the class of the work. It is asked only while something is wrong, on any thread, and must not block.
     */
    public @Nullable String route() {
        return null;
    }

    /** Returns how many turns of a rate limit each attempt takes. */
    public int cost() {
        return 1;
    }

    /** Returns false while this guard cannot make another attempt, though one around it could start afresh. */
    public boolean canRepeatNow() {
        return true;
    }

    /** Releases a result that nobody will see, and returns whether that has made it unusable. */
    public boolean discard(T result) throws Exception {
        return false;
    }

    /** Says whether the result outlives the call. If so, and the caller is to get it, {@link #hold} follows. */
    public Lease.Terms leaseTerms(T result) {
        return Lease.Terms.NONE;
    }

    /** Takes the lease, and with it the duty to end it, also when the result is discarded. It must not throw. */
    public void hold(T result, Lease lease) {
        lease.release();
    }

    /** Returns the lease that has admitted this call already, so that it is only timed and judged. */
    public @Nullable Lease admittedBy() {
        return null;
    }

    /** Returns a non-blocking form of a blocking call's work, for a guard that hedges or may not interrupt. */
    public @Nullable Callable<? extends CompletionStage<T>> asStage() {
        return null;
    }
}
