package dev.seawall.internal.replica;

import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's replica. It is chosen when the work asks for it, and counted as in flight until the attempt's verdict. The
 * work and the verdict may be on different threads.
 */
@SuppressWarnings("ReferenceEquality")
public final class ReplicaUse {
    /** Links the attempts of one call, so that each can avoid the replicas of those before it. */
    public static final class Trail {
        private volatile @Nullable ReplicaUse last;
        private volatile boolean wasAsked;

        public boolean wasAsked() {
            return wasAsked || last != null;
        }
    }

    /** A call moves on from replica to replica this often at most, and remembers as many. */
    public static final int MOST_MOVES = 8;

    private record Choice(
            Listing listing, Replica replica, @Nullable ReplicaUse earlier, int depth) {}

    private static final Object ENDED_WITH_NONE = new Object();

    private static final AtomicReferenceFieldUpdater<ReplicaUse, @Nullable Object> IN_FLIGHT =
            AtomicReferenceFieldUpdater.newUpdater(ReplicaUse.class, Object.class, "inFlight");

    private final ReplicaSet set;
    private final Trail trail;
    private final long start;

    /** Null, then the replica that counts this attempt, and in the end a marker. */
    @SuppressWarnings("UnusedVariable") // read through IN_FLIGHT
    private volatile @Nullable Object inFlight;

    private @Nullable Choice choice;
    private volatile boolean neverLeft;
    private volatile boolean wasShed;
    private boolean succeeded;

    /** The host of the HTTP request that the attempt sends, which a balancer further in may replace. */
    public volatile @Nullable Supplier<URI> target;

    public ReplicaUse(ReplicaSet set, Trail trail, long start) {
        this.set = set;
        this.trail = trail;
        this.start = start;
    }

    public boolean belongsTo(ReplicaSet other) {
        return set == other;
    }

    public @Nullable ReplicaSource source() {
        return set.source();
    }

    /** Says that the work knows of the replicas, though it takes none. */
    public void decline() {
        trail.wasAsked = true;
    }

    /**
     * Returns the attempt's replica.
     *
     * @param byName whether to take the name that DNS would look up, in place of its addresses
     * @throws IllegalStateException if there is none
     */
    public URI fromSource(boolean byName) {
        Choice made = choice;
        if (made != null) {
            return made.replica.address;
        }
        return take(set.listingAt(start, byName), null);
    }

    /** Takes one of a balancer's addresses: the proposed one if there is one, and otherwise the best. */
    public URI among(List<URI> offered, @Nullable URI proposed) {
        Listing listing = set.listingOf(offered, start);
        int index = proposed == null ? -1 : offered.indexOf(proposed);
        return take(listing, index < 0 ? null : listing.all[index]);
    }

    public boolean hasReplica() {
        return choice != null;
    }

    private URI take(Listing listing, @Nullable Replica given) {
        ReplicaUse earlier = choice == null ? trail.last : giveUpOnChoice(choice);
        while (earlier != null && earlier.succeeded && earlier.choice != null) {
            earlier = earlier.choice.earlier;
        }
        Replica replica = given != null && earlier == null ? given : listing.choose(earlier, set.time, start);
        int depth = earlier == null || earlier.choice == null ? 0 : earlier.choice.depth + 1;
        choice = depth > 2 * MOST_MOVES
                ? new Choice(listing, replica, null, 0)
                : new Choice(listing, replica, earlier, depth);
        if (IN_FLIGHT.compareAndSet(this, null, replica)) {
            replica.inFlight.incrementAndGet();
        }
        trail.last = this;
        return replica.address;
    }

    /** A balancer's own retry asks again within one attempt, which shows that its last choice has failed. */
    private ReplicaUse giveUpOnChoice(Choice last) {
        ReplicaUse before = new ReplicaUse(set, trail, start);
        before.choice = last;
        if (IN_FLIGHT.compareAndSet(this, last.replica, null)) {
            before.inFlight = last.replica;
            before.failed(false, false, () -> "the load balancer had to retry it");
        }
        return before;
    }

    /** Whether this attempt, or one before it, went to the replica. */
    boolean hasTried(Replica replica) {
        for (Choice each = choice; each != null; each = each.earlier == null ? null : each.earlier.choice) {
            if (each.replica == replica) {
                return true;
            }
        }
        return false;
    }

    public void markNeverLeft() {
        neverLeft = true;
    }

    /** The replica turned it away before its handler ran. */
    public void markShed() {
        wasShed = true;
    }

    public boolean neverLeft() {
        return neverLeft;
    }

    boolean wasNotTaken() {
        return neverLeft || wasShed;
    }

    /** Whether its replica did not take it, and there is another that might. */
    public boolean canMoveOn() {
        Choice made = choice;
        return made != null && wasNotTaken() && made.listing.hasUntried(this);
    }

    /** Returns null if it has ended before, or had no replica. */
    private @Nullable Choice end() {
        if (IN_FLIGHT.getAndSet(this, ENDED_WITH_NONE) instanceof Replica replica) {
            replica.inFlight.decrementAndGet();
            return choice;
        }
        return null;
    }

    public void succeeded() {
        Choice made = end();
        if (made != null) {
            long now = set.time.nanoTime();
            succeeded = true;
            made.replica.addLatency(now - start, now);
            set.ejections.succeeded(made.replica, start, now);
        }
    }

    /** {@code wasFree} says that its call can go on to another replica at once. */
    public void failed(boolean timedOut, boolean wasFree, Supplier<String> cause) {
        Choice made = end();
        if (made != null) {
            long now = set.time.nanoTime();
            if (timedOut) {
                made.replica.addLatency(now - start, now);
            }
            set.ejections.failed(made.listing, made.replica, start, now, wasFree, cause);
        }
    }

    /** The attempt says nothing of its replica's health, as a hedge's loser does. */
    public void endWithNoVerdict() {
        end();
    }
}
