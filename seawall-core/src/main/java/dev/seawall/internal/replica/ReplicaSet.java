package dev.seawall.internal.replica;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Urls;
import dev.seawall.internal.strategy.PartReport;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The replicas that a guard knows. What it has learned of one outlasts changes of the list, and of the guard's settings. */
@SuppressWarnings("ReferenceEquality")
public final class ReplicaSet {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    /** A replica that has left the list is remembered for this long. A balancer's list may differ from call to call. */
    private static final long MEMORY_NANOS = TimeUnit.MINUTES.toNanos(1);

    final String guard;
    final TimeSource time;
    final Ejections ejections;
    private final AtomicBoolean saidUnused = new AtomicBoolean();

    @GuardedBy("this")
    private final Map<URI, Replica> known = new LinkedHashMap<>();

    private volatile @Nullable ReplicaList list;
    private volatile Listing latest = new Listing(List.of(), List.of(), new Replica[0]);

    public ReplicaSet(String guard, TimeSource time) {
        this.guard = guard;
        this.time = time;
        this.ejections = new Ejections(guard, time);
    }

    /** Takes the source from the guard's settings, whenever those are set. */
    public synchronized void follow(@Nullable ReplicaSource source) {
        ReplicaList before = list;
        if (source == null) {
            list = null;
            if (before != null) {
                relist(List.of(), List.of(), time.nanoTime());
            }
        } else if (before == null || !before.source.equals(source)) {
            ReplicaList made = new ReplicaList(source, before == null ? List.of() : before.last(), guard, time);
            relist(made.last(), source.standby(), time.nanoTime());
            list = made;
        }
    }

    public @Nullable ReplicaSource source() {
        ReplicaList own = list;
        return own == null ? null : own.source;
    }

    Listing listingAt(long now, boolean byName) {
        ReplicaList own = list;
        if (own == null) {
            throw new IllegalStateException("Guard '" + guard + "' has no replicas; give them to its builder");
        }
        List<URI> addresses = byName ? own.name : own.at(now);
        Listing seen = latest;
        return seen.addresses == addresses ? seen : relist(addresses, own.source.standby(), now);
    }

    /** For a list that a balancer offers. */
    Listing listingOf(List<URI> offered, long now) {
        Listing seen = latest;
        return seen.addresses.equals(offered) && seen.all.length == seen.primaries
                ? seen
                : relist(offered, List.of(), now);
    }

    /** Returns the replica that an attempt would go to now, for a balancer that chooses before the guard is entered. */
    public URI propose(List<URI> offered) {
        long now = time.nanoTime();
        return listingOf(offered, now).choose(null, time, now).address;
    }

    private synchronized Listing relist(List<URI> addresses, List<URI> standby, long now) {
        boolean isFirst = latest.primaries == 0;
        Arrays.stream(latest.all).forEach(replica -> replica.lastListed = now);
        boolean isFull = known.size() > 3 * ReplicaSource.MOST_REPLICAS;
        known.values().removeIf(replica -> !replica.takenOut && (now - replica.lastListed > MEMORY_NANOS || isFull));
        Replica[] all = Stream.concat(addresses.stream(), standby.stream())
                .map(address -> replicaAt(address, isFirst, now))
                .toArray(Replica[]::new);
        Listing made = new Listing(addresses, standby, all);
        latest = made;
        return made;
    }

    private synchronized Replica replicaAt(URI address, boolean isFirst, long now) {
        Replica replica = known.get(address);
        if (replica == null) {
            replica = new Replica(address, now);
            if (!isFirst) {
                replica.warmUpFrom(now);
            }
            known.put(address, replica);
        }
        replica.lastListed = now;
        return replica;
    }

    @GuardedBy("this")
    private List<Replica> listed(long now) {
        List<Replica> inLatest = Arrays.asList(latest.all);
        return list != null
                ? inLatest.stream().distinct().toList()
                : Stream.concat(
                                inLatest.stream(),
                                known.values().stream().filter(replica -> now - replica.lastListed <= MEMORY_NANOS))
                        .distinct()
                        .toList();
    }

    /** Takes a replica out for an operator, or puts it back. The address may lack its scheme. */
    public void setTakenOut(String address, boolean out) {
        Replica replica;
        synchronized (this) {
            long now = time.nanoTime();
            List<Replica> listed = listed(now);
            String wanted = address.strip().replaceFirst("/$", "");
            replica = Stream.concat(listed.stream(), known.values().stream().filter(each -> each.takenOut))
                    .filter(each -> wanted.equalsIgnoreCase(each.address.toString())
                            || wanted.equalsIgnoreCase(Urls.hostAndPort(each.address)))
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(
                            "'" + guard + "' has no replica " + Logs.quote(address) + "; it has "
                                    + listed.stream()
                                            .limit(10)
                                            .map(each -> each.address)
                                            .toList()));
            if (replica.takenOut == out) {
                return;
            }
            if (out && listed.stream().allMatch(each -> each == replica || each.takenOut)) {
                throw new IllegalArgumentException(replica.address + " is the last replica of '" + guard
                        + "'; to stop all calls, switch the guard off");
            }
            replica.takenOut = out;
            replica.since = now;
            replica.warmUpFrom(now);
        }
        LOG.log(
                Level.WARNING,
                "An operator has " + (out ? "taken out" : "put back") + " the replica " + replica.address + " of '"
                        + guard + "'");
    }

    public synchronized List<PartReport> report() {
        List<PartReport> reports = new ArrayList<>();
        for (Replica replica : listed(time.nanoTime())) {
            String state = replica.takenOut
                    ? PartReport.TAKEN_OUT
                    : replica.ejected
                            ? PartReport.EJECTED
                            : latest.standbyAddresses.contains(replica.address)
                                    ? PartReport.STANDBY
                                    : PartReport.SERVING;
            String reason = replica.takenOut ? "an operator has taken it out" : replica.ejected ? replica.reason : "";
            reports.add(new PartReport(replica.address.toString(), state, reason, replica.since));
        }
        return reports;
    }

    /** Returns true the first time, for a warning that some work ignores the replicas. */
    public boolean isFirstUnusedCall() {
        return !saidUnused.get() && !saidUnused.getAndSet(true);
    }
}
