package dev.seawall.internal.replica;

import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which replicas are out. One is ejected when its failures in a row would be very unlikely for the best of the others:
 * three beside a healthy one, and ever more as that one fails too. So a fault that all of them share ejects none.
 */
@SuppressWarnings("ReferenceEquality")
final class Ejections {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    /** Even a healthy replica is taken to fail this often. Three such failures in a row are what counts as unlikely. */
    private static final double HEALTHY_SHARE = 0.05;

    private static final double UNLIKELY = 1.01 * Math.pow(HEALTHY_SHARE, 3);

    /** An ejection is lifted early only once the best other replica fails this often, so that one failure lifts none. */
    private static final double AILING_SHARE = 0.3;

    /** With no better replica to judge by, one gives way to a standby after this many failures in a row, over this long. */
    private static final int FAILURES_OF_THE_UNABLE = 5;

    private static final long UNABLE_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A standby gets no probes, so its failures are forgotten after this long. */
    private static final long STANDBY_MEMORY_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A probe that cannot connect costs its call nothing, so those come this often. Others come ever more seldom. */
    private static final long FREE_PROBE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int PROBE_BACKOFF = 3;
    private static final long LONGEST_PROBE_GAP_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A replica that has served for this long starts again with the shortest gap. */
    private static final long FORGIVEN_AFTER_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final String guard;
    private final TimeSource time;

    Ejections(String guard, TimeSource time) {
        this.guard = guard;
        this.time = time;
    }

    void succeeded(Replica replica, long start, long now) {
        if (replica.failureShare > 0) {
            recovering(replica, start, now);
        }
    }

    private synchronized void recovering(Replica replica, long start, long now) {
        if (replica.ejected && start < replica.since) {
            return;
        }
        replica.failuresInARow = 0;
        double share = replica.failureShare * (1 - Replica.SAMPLE_WEIGHT);
        replica.failureShare = replica.ejected || share < HEALTHY_SHARE / 5 ? 0 : share;
        if (replica.ejected) {
            readmit(replica, now, "a call has succeeded");
            replica.warmUpFrom(now);
        }
    }

    /** {@code wasFree} says that the call could go on to another replica at once. */
    synchronized void failed(
            Listing listing, Replica replica, long start, long now, boolean wasFree, Supplier<String> cause) {
        replica.failureShare += (1 - replica.failureShare) * Replica.SAMPLE_WEIGHT;
        replica.failingSince = replica.failuresInARow == 0 ? start : replica.failingSince;
        replica.failuresInARow = Math.min(replica.failuresInARow, Integer.MAX_VALUE - 1) + 1;
        replica.lastFailure = now;
        replica.renewFigures(now);
        if (replica.ejected && start >= replica.nextProbe - replica.probeEvery) {
            putOffProbe(replica, wasFree, now);
        }
        judge(listing, replica, now, wasFree, cause);
    }

    private void judge(Listing listing, Replica failed, long now, boolean wasFree, Supplier<String> cause) {
        Replica best = null;
        boolean hasStandby = false;
        boolean isPrimary = false;
        for (int index = 0; index < listing.all.length; index++) {
            Replica each = listing.all[index];
            if (index >= listing.primaries) {
                hasStandby |=
                        each.isInService() && (!isUnable(each, now) || now - each.lastFailure > STANDBY_MEMORY_NANOS);
            } else if (each.isInService() && (best == null || each.failureShare < best.failureShare)) {
                best = each;
            }
            isPrimary |= each == failed && index < listing.primaries;
        }
        if (isPrimary && !failed.ejected && (isFarWorse(failed, best) || (hasStandby && isUnable(failed, now)))) {
            eject(failed, now, wasFree, cause);
        }
        for (int index = 0; index < listing.primaries && (best == null || best.failureShare >= AILING_SHARE); index++) {
            Replica each = listing.all[index];
            if (each.ejected && !isFarWorse(each, best) && !hasStandby) {
                readmit(each, now, "the others fail too");
            }
        }
    }

    private static boolean isFarWorse(Replica replica, @Nullable Replica best) {
        return best != null
                && best != replica
                && Math.pow(Math.max(HEALTHY_SHARE, best.failureShare), replica.failuresInARow) < UNLIKELY;
    }

    private static boolean isUnable(Replica replica, long now) {
        return replica.failuresInARow >= FAILURES_OF_THE_UNABLE && now - replica.failingSince >= UNABLE_AFTER_NANOS;
    }

    private void eject(Replica replica, long now, boolean wasFree, Supplier<String> cause) {
        replica.strikes = now - replica.since > FORGIVEN_AFTER_NANOS ? 0 : replica.strikes;
        replica.since = now;
        putOffProbe(replica, wasFree, now);
        String figures = replica.failuresInARow + " attempts in a row failed";
        String next = ". It gets a call again in " + Nanos.describe(replica.probeEvery);
        replica.reason = figures;
        replica.ejected = true;
        time.execute(
                () -> { // the cause reads the user's exception, and the log may be slow
                    String reason = figures + ". The last: " + cause.get();
                    replica.reason = reason;
                    LOG.log(Level.WARNING, about(replica) + " is ejected: " + reason + next);
                });
    }

    private static void putOffProbe(Replica replica, boolean wasFree, long now) {
        replica.probeEvery = wasFree
                ? FREE_PROBE_NANOS
                : (long) Math.min(
                        (double) LONGEST_PROBE_GAP_NANOS,
                        FREE_PROBE_NANOS * Math.pow(PROBE_BACKOFF, ++replica.strikes));
        replica.nextProbe = now + replica.probeEvery;
    }

    private void readmit(Replica replica, long now, String because) {
        replica.ejected = false;
        replica.since = now;
        time.execute(() -> LOG.log(Level.INFO, about(replica) + " is back, because " + because));
    }

    private String about(Replica replica) {
        return "The replica " + replica.address + " of '" + guard + "'";
    }
}
