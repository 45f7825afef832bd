package dev.seawall.internal.replica;

import dev.seawall.TimeSource;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The replicas that a call may go to, and the choice among them. A replica that stands twice is drawn twice as often. */
final class Listing {
    // The ranks of a replica for one attempt. The choice is among those with the lowest.
    private static final int DUE_FOR_A_PROBE = 0;
    private static final int UNTRIED = 1;
    private static final int UNTRIED_STANDBY = 2;
    private static final int UNTRIED_EJECTED = 3;
    private static final int TRIED = 4;
    private static final int OTHER_STANDBY = 5;
    private static final int EJECTED = 6;
    private static final int TAKEN_OUT = 7;

    /** A replica with this many calls in flight is chosen only after a look at others, up to this many. */
    private static final int BUSY = 8;

    private static final int MOST_COMPARED = 10;

    final List<URI> addresses;
    final List<URI> standbyAddresses;

    /** The standbys come last. */
    final Replica[] all;

    final int primaries;

    Listing(List<URI> addresses, List<URI> standbyAddresses, Replica[] all) {
        this.addresses = addresses;
        this.standbyAddresses = standbyAddresses;
        this.all = all;
        this.primaries = addresses.size();
    }

    /** Takes the better of two at random. {@code earlier} is the last attempt of the same call whose replica is to be avoided. */
    Replica choose(@Nullable ReplicaUse earlier, TimeSource time, long now) {
        if (earlier == null) {
            long draw = primaries == 1 ? 0 : time.jitter((long) primaries * (primaries - 1));
            int first = (int) (draw % primaries);
            Replica one = all[first];
            Replica other = all[(int) ((first + 1 + draw / primaries) % primaries)];
            if (one.isInService() && other.isInService()) {
                Replica chosen = better(one, other, time, now);
                return chosen.inFlight.get() < BUSY ? chosen : bestOfMore(chosen, first, time, now);
            }
        }
        return chooseByRank(earlier, time, now);
    }

    /** Where most replicas are slow, two at random often miss the quick one, and calls would pile up until the bulkhead is full. */
    private Replica bestOfMore(Replica chosen, int from, TimeSource time, long now) {
        Replica best = chosen;
        for (int step = 1; step < Math.min(primaries, MOST_COMPARED); step++) {
            Replica next = all[(from + step) % primaries];
            best = next.isInService() ? better(best, next, time, now) : best;
        }
        return best;
    }

    private static Replica better(Replica one, Replica other, TimeSource time, long now) {
        return other.costBeside(one, time, now) < one.costBeside(other, time, now) ? other : one;
    }

    private Replica chooseByRank(@Nullable ReplicaUse earlier, TimeSource time, long now) {
        Replica[] best = new Replica[all.length];
        int count = 0;
        int lowest = TAKEN_OUT;
        for (int index = 0; index < all.length; index++) {
            int rank = rankOf(index, earlier, now);
            if (rank < lowest) {
                lowest = rank;
                count = 0;
            }
            if (rank == lowest) {
                best[count++] = all[index];
            }
        }
        int first = (int) time.jitter(count);
        Replica chosen = better(best[first], best[(int) ((first + 1 + time.jitter(count - 1)) % count)], time, now);
        if (lowest == DUE_FOR_A_PROBE) {
            chosen.nextProbe = now + chosen.probeEvery; // a race sends two probes, which does no harm
        }
        return chosen;
    }

    private int rankOf(int index, @Nullable ReplicaUse earlier, long now) {
        Replica replica = all[index];
        boolean tried = earlier != null && earlier.hasTried(replica);
        if (replica.takenOut) {
            return TAKEN_OUT;
        }
        if (replica.ejected) {
            if (earlier == null && index < primaries && now >= replica.nextProbe) {
                return DUE_FOR_A_PROBE;
            }
            return !tried && earlier != null && earlier.neverLeft() ? UNTRIED_EJECTED : EJECTED;
        }
        if (index < primaries) {
            return tried ? TRIED : UNTRIED;
        }
        return !tried && earlier != null && earlier.wasNotTaken() ? UNTRIED_STANDBY : OTHER_STANDBY;
    }

    /** Whether the next attempt would go to a replica that this call has not tried. */
    boolean hasUntried(ReplicaUse earlier) {
        for (int index = 0; index < all.length; index++) {
            if (rankOf(index, earlier, 0) < TRIED) {
                return true;
            }
        }
        return false;
    }
}
