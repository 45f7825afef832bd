package dev.seawall.spi;

/** A way in which an adapter's call differs from a plain callback. Later releases may add more. */
public final class CallTrait {
    /** It may be retried, whether or not the guard is declared idempotent. */
    public static final CallTrait REPEATABLE = new CallTrait("REPEATABLE", 0);

    /** Neither this guard nor any around it may repeat it. */
    public static final CallTrait UNSAFE = new CallTrait("UNSAFE", 1);

    /** This guard makes one attempt, and leaves the guards around it to decide for themselves. */
    public static final CallTrait SINGLE_ATTEMPT = new CallTrait("SINGLE_ATTEMPT", 2);

    /** Its attempts never overlap. */
    public static final CallTrait NOT_HEDGED = new CallTrait("NOT_HEDGED", 3);

    /** It takes a permit of its own even inside a call of the same guard. */
    public static final CallTrait NEVER_JOINS = new CallTrait("NEVER_JOINS", 4);

    /** It waits for a permit within its deadline, even if the bulkhead has no queue. */
    public static final CallTrait WAITS_FOR_PERMIT = new CallTrait("WAITS_FOR_PERMIT", 5);

    /** No guard interrupts the thread while it runs. */
    public static final CallTrait NOT_INTERRUPTED = new CallTrait("NOT_INTERRUPTED", 6);

    /** It runs on the caller's thread, even with a thread bulkhead. */
    public static final CallTrait ON_CALLER_THREAD = new CallTrait("ON_CALLER_THREAD", 7);

    /** It runs on another thread, so that the caller can walk away, even without a thread bulkhead. */
    public static final CallTrait OFF_CALLER_THREAD = new CallTrait("OFF_CALLER_THREAD", 8);

    /** Only an interrupt stops it, so it runs on another thread if the guard may not interrupt its caller. */
    public static final CallTrait NEEDS_INTERRUPT = new CallTrait("NEEDS_INTERRUPT", 9);

    /**
     * It is made with {@code callAsync}, but its caller waits on the same thread until the future is done or has been
     * cancelled. So it joins a call of the same guard, as a blocking call does.
     */
    public static final CallTrait CALLER_WAITS = new CallTrait("CALLER_WAITS", 10);

    /** Nobody is waiting for it, so the guard's background timeout takes the place of its other timeouts. */
    public static final CallTrait BACKGROUND = new CallTrait("BACKGROUND", 11);

    final int bit;
    private final String name;

    private CallTrait(String name, int index) {
        this.name = name;
        this.bit = 1 << index;
    }

    /** Stands for several traits at once. */
    CallTrait(int bits) {
        this.name = "several";
        this.bit = bits;
    }

    @Override
    public String toString() {
        return name;
    }
}
