package dev.seawall.internal.replica;

import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.internal.Logs;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Keeps the addresses of one {@link ReplicaSource} fresh. Calls start each refresh, so an idle guard does nothing. */
final class ReplicaList {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long REFRESH_EVERY_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** After this long with no call, the list may name only replicas that have gone. */
    private static final long STALE_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A refresh that hangs holds a thread. */
    private static final int MOST_REFRESHES_AT_ONCE = 3;

    final ReplicaSource source;

    /** What the code calls, if that is known. */
    final List<URI> name;

    private final String guard;
    private final TimeSource time;
    private final @Nullable ClassLoader loader = ClassLoaders.current();
    private final AtomicLong nextRefresh = new AtomicLong();
    private final AtomicInteger refreshing = new AtomicInteger();
    private volatile List<URI> addresses;
    private volatile boolean stale = true;
    private volatile String problem = "";
    private long loadedAt;

    /** {@code before} serves until the source has first answered. */
    ReplicaList(ReplicaSource source, List<URI> before, String guard, TimeSource time) {
        this.source = source;
        this.name = source.url() == null ? List.of() : List.of(source.url());
        this.guard = guard;
        this.time = time;
        this.addresses = source.fixed().isEmpty() ? before : source.fixed();
    }

    List<URI> last() {
        return addresses;
    }

    /**
     * Returns the addresses for a call. Until DNS has answered, the name itself will do.
     *
     * @throws IllegalStateException if a supplier has never given any
     */
    List<URI> at(long now) {
        if (!source.fixed().isEmpty()) {
            return addresses;
        }
        long due = nextRefresh.get();
        if (now >= due && nextRefresh.compareAndSet(due, now + REFRESH_EVERY_NANOS)) {
            stale |= now - due > STALE_NANOS;
            if (stale && !source.usesDns()) {
                refresh(now);
                return orRefuse(addresses);
            }
            refreshElsewhere(now);
        }
        if (source.usesDns()) {
            return stale || addresses.isEmpty() ? name : addresses;
        }
        if (addresses.isEmpty()) {
            refresh(now);
        }
        return orRefuse(addresses);
    }

    private List<URI> orRefuse(List<URI> found) {
        if (found.isEmpty()) {
            throw new IllegalStateException("Guard '" + guard + "' has no replica to call: " + problem);
        }
        return found;
    }

    private void refreshElsewhere(long now) {
        if (refreshing.incrementAndGet() > MOST_REFRESHES_AT_ONCE) {
            refreshing.decrementAndGet();
            time.execute(() -> failed("the last " + MOST_REFRESHES_AT_ONCE + " lookups have not returned"));
            return;
        }
        time.execute(() -> {
            try (Registration used = ClassLoaders.use(loader)) {
                refresh(now);
            } finally {
                refreshing.decrementAndGet();
            }
        });
    }

    private void refresh(long began) {
        try {
            loaded(source.load(), began);
            if (!problem.isEmpty()) {
                problem = "";
                LOG.log(Level.INFO, "Guard '" + guard + "' can look its replicas up again");
            }
        } catch (IOException | URISyntaxException | RuntimeException failure) {
            failed(Logs.oneLine(failure.toString(), 300));
        }
    }

    private synchronized void loaded(List<URI> found, long began) {
        if (began >= loadedAt && !found.equals(addresses)) { // a slow lookup must not undo a later one
            addresses = found;
        }
        loadedAt = Math.max(loadedAt, began);
        stale = false;
    }

    private void failed(String cause) {
        boolean isFirst = problem.isEmpty();
        problem = cause;
        stale = false;
        if (isFirst) {
            LOG.log(
                    Level.WARNING,
                    "Guard '" + guard + "' cannot look its replicas up"
                            + (addresses.isEmpty() ? "" : ", and keeps the " + addresses.size() + " that it has") + ": "
                            + cause);
        }
    }
}
