package dev.seawall.internal.strategy;

import dev.seawall.Priority;
import dev.seawall.internal.Nanos;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A bulkhead's permits, and the calls that wait for one. */
public final class PermitPool {
    /** For calls that always wait, such as a borrow from a connection pool, where no queue was set. */
    private static final int DEFAULT_QUEUE = 10_000;

    /** {@code spare} is how many more permits there are for important calls, and for the routes that another has crowded out. */
    public record Settings(int limit, boolean threads, int queue, long maxWait, int spare) {}

    /** A place in the queue. */
    public record Waiter(Priority priority, long order, Runnable onGrant) implements Comparable<Waiter> {
        @Override
        public int compareTo(Waiter other) {
            return priority == other.priority ? Long.compare(order, other.order) : priority.compareTo(other.priority);
        }
    }

    private final AtomicInteger inUse = new AtomicInteger();
    private final TreeSet<Waiter> queue = new TreeSet<>();

    /** This pool, or for one key's the guard's own, whose settings it follows. */
    private final PermitPool source;

    /** The pools of keys in which calls wait, since a higher limit must wake those too. */
    private final Set<PermitPool> copiesWithWaiters;

    /** Made when the pool is first half full. */
    private volatile @Nullable RoutePermits routes;

    private volatile Settings settings;
    private volatile int queued;
    private long arrivals;

    public PermitPool(Settings settings) {
        this(settings, null);
    }

    private PermitPool(Settings settings, @Nullable PermitPool source) {
        this.settings = settings;
        this.source = source == null ? this : source;
        this.copiesWithWaiters = source == null ? ConcurrentHashMap.newKeySet() : source.copiesWithWaiters;
    }

    public PermitPool copyForKey() {
        return new PermitPool(settings, this);
    }

    public PermitPool source() {
        return source;
    }

    public Settings settings() {
        return source.settings;
    }

    public int inUse() {
        return inUse.get();
    }

    public int queued() {
        return queued;
    }

    public boolean isIdle() {
        return inUse() == 0 && queued == 0;
    }

    public boolean usesThreads() {
        return settings().threads;
    }

    /** Returns how long a call may queue; zero if it may not. */
    public long maxWait(boolean alwaysWaits) {
        Settings own = settings();
        return own.queue == 0 && alwaysWaits ? Nanos.NEVER : own.maxWait;
    }

    /** Takes a permit, unless there is none or others are waiting for one. */
    public boolean tryAcquire() {
        return queued == 0 && take();
    }

    /** Whether it has spare permits and is over half full, so that each call is to be counted in {@link #routes()}. */
    public boolean isCrowded() {
        Settings own = settings();
        return own.spare > 0 && inUse.get() > own.limit / 2;
    }

    public RoutePermits routes() {
        RoutePermits made = routes;
        return made != null ? made : makeRoutes();
    }

    private synchronized RoutePermits makeRoutes() {
        RoutePermits made = routes == null ? new RoutePermits() : routes;
        routes = made;
        return made;
    }

    public boolean tryAcquireSpare(String route, Priority priority, long now) {
        Settings own = settings();
        boolean deserves = priority.compareTo(Priority.NORMAL) < 0 || routes().isCrowdedOut(route, own.limit, now);
        return deserves && take(own.limit + own.spare);
    }

    private boolean take() {
        return take(settings().limit);
    }

    private boolean take(int limit) {
        for (int taken = inUse.get(); taken < limit; ) {
            int found = inUse.compareAndExchange(taken, taken + 1);
            if (found == taken) {
                return true;
            }
            taken = found;
        }
        return false;
    }

    public void release() {
        inUse.decrementAndGet();
        if (queued != 0) {
            grant();
        }
    }

    /**
     * Joins the queue, or returns null if it is full.
     *
     * @param onGrant told that the waiter now holds a permit, on any thread; it must not block
     */
    @Nullable
    public Waiter enqueue(Priority priority, Runnable onGrant) {
        Waiter waiter;
        synchronized (queue) {
            int size = settings().queue;
            if (queue.size() >= (size == 0 ? DEFAULT_QUEUE : size)) {
                return null;
            }
            waiter = new Waiter(priority, arrivals++, onGrant);
            queue.add(waiter);
            noteQueueSize();
        }
        grant(); // a release that came before `queued` was raised has told nobody
        return waiter;
    }

    /** Leaves the queue. False means that a grant came first, and the waiter holds a permit. */
    public boolean withdraw(Waiter waiter) {
        synchronized (queue) {
            boolean removed = queue.remove(waiter);
            noteQueueSize();
            return removed;
        }
    }

    private void grant() {
        for (Waiter next = nextGranted(); next != null; next = nextGranted()) {
            next.onGrant.run();
        }
    }

    private @Nullable Waiter nextGranted() {
        synchronized (queue) {
            Waiter next = !queue.isEmpty() && take() ? queue.pollFirst() : null;
            noteQueueSize();
            return next;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void noteQueueSize() {
        boolean hadWaiters = queued != 0;
        queued = queue.size();
        if (source != this && !hadWaiters && queued != 0) {
            copiesWithWaiters.add(this);
        } else if (source != this && hadWaiters && queued == 0) {
            copiesWithWaiters.remove(this);
        }
    }

    public void adopt(PermitPool other) {
        settings = other.settings();
        grant();
        copiesWithWaiters.forEach(PermitPool::grant);
    }

    @Override
    public String toString() {
        Settings own = settings();
        return own.limit
                + (own.threads ? " threads" : " permits")
                + (own.spare == 0 ? "" : " and " + own.spare + " spare")
                + (own.queue == 0 ? "" : ", " + own.queue + " waiting up to " + Nanos.describe(own.maxWait));
    }
}
