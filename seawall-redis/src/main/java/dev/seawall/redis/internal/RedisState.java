package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.Guard;
import dev.seawall.RateLimit;
import dev.seawall.TimeSource;
import dev.seawall.config.internal.SharedState;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Logs;
import dev.seawall.internal.access.CoreAccess;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** One instance's place in its fleet. A thread of its own keeps the connection, the switches and the shares current. */
public final class RedisState implements SharedState {
    /** How many instances to assume until Redis has first answered. */
    public static final int ASSUMED_INSTANCES = 10;

    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final long TICK_MS = 250;

    /** Longer than the other instances take to connect again, even if an attempt of theirs has just begun to hang. */
    private static final long REJOIN_MS = 2000;

    private static final long FIRST_CONTACT_MS = 3000;
    private static final int MOST_LIMITS = 10_000;
    private static final int MOST_REPORTS_A_TICK = 2000;
    private static final Duration SHORTEST_PERIOD = Duration.ofMillis(10);
    private static final Duration LONGEST_PERIOD = Duration.ofDays(366);

    private final String instance = UUID.randomUUID().toString();
    private final KeyNames keys;
    private final RedisConnection link;
    private final Switches switches;
    private final int assumedInstances;
    private final Map<String, SharedLimit> limits = new ConcurrentHashMap<>();
    private final CountDownLatch firstContact = new CountDownLatch(1);
    private final CountDownLatch closing = new CountDownLatch(1);
    private final Thread thread;
    private boolean isDown;
    private boolean hasBeenUsed;

    /** Waits a moment for Redis, so that the first call already obeys the switches. */
    public RedisState(String url, String service, int assumedInstances) {
        this.keys = new KeyNames(service);
        this.assumedInstances = assumedInstances;
        this.link = new RedisConnection(url, keys);
        this.switches = new Switches(keys, link);
        this.thread = new Daemons("seawall-redis").newThread(this::run);
        thread.start();
        awaitQuietly(firstContact, FIRST_CONTACT_MS);
    }

    @Override
    public RateLimit rateLimit(String name, int calls, Duration period) {
        RateLimit local = RateLimit.of(calls, period);
        if (period.compareTo(SHORTEST_PERIOD) < 0 || period.compareTo(LONGEST_PERIOD) > 0) {
            throw new IllegalArgumentException("The period of the shared rate limit '" + name + "' is " + period
                    + "; set it from 10 ms to a year");
        }
        SharedLimit limit = limits.get(name);
        return CoreAccess.get().shared(local, limit == null ? add(name) : limit);
    }

    @Override
    public void follow(Guard guard) {
        switches.follow(guard);
    }

    @Override
    public Optional<String> switchOf(String name) {
        return switches.of(name);
    }

    @Override
    public void setSwitch(String name, @Nullable String value) throws IOException, InterruptedException {
        try {
            switches.set(name, value);
        } catch (IOException e) {
            throw new IOException(link.address + " did not confirm the switch: " + e.getMessage(), e);
        }
    }

    @Override
    public boolean isConnected() {
        return link.isInUse();
    }

    @Override
    public void close() {
        closing.countDown();
        try {
            thread.join(FIRST_CONTACT_MS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private SharedLimit add(String name) {
        if (limits.size() >= MOST_LIMITS) {
            throw new IllegalStateException("There are " + MOST_LIMITS
                    + " shared rate limits already. For one each for tenants or hosts, use perKey");
        }
        SharedLimit limit = limits.computeIfAbsent(
                name,
                unused -> new SharedLimit(name, keys, link, Share.assumed(assumedInstances), TimeSource.system()));
        if (link.isInUse() && !link.isLate()) { // so that it has a share before its first call
            CountDownLatch answered = new CountDownLatch(1);
            limit.renewShare(instance).whenComplete((share, failure) -> answered.countDown());
            if (!awaitQuietly(answered, RedisConnection.SILENCE.toMillis())) {
                link.markLate();
            }
        }
        return limit;
    }

    private void run() {
        try {
            for (long tick = 0; ; tick++) {
                keepInStep(tick % 2 == 0);
                firstContact.countDown();
                if (closing.await(TICK_MS, MILLISECONDS)) {
                    break;
                }
            }
            for (String name : limits.keySet()) { // the others need not wait to learn that this share is free
                link.removeField(keys.shares(name), instance);
            }
        } catch (IOException | InterruptedException gone) {
            LOG.log(Level.DEBUG, () -> "Left " + link.address + " without a word: " + gone);
        } finally {
            link.shutDown();
        }
    }

    private void keepInStep(boolean renewShares) throws InterruptedException {
        try {
            link.connectIfClosed();
            switches.read();
            if (isDown || !hasBeenUsed) {
                beginToUse();
            }
            link.throwIfFailed();
            limits.values().forEach(SharedLimit::checkLogs);
            if (renewShares) {
                limits.values().forEach(limit -> limit.renewShare(instance));
            }
            if (isDown) {
                isDown = false;
                LOG.log(Level.INFO, link.address + " answers again");
            }
        } catch (InterruptedException e) {
            throw e;
        } catch (Throwable failure) { // an Error too, or the limits would go on without anyone watching Redis
            link.stopUsing(failure);
            if (!isDown) {
                isDown = true;
                LOG.log(
                        Level.WARNING,
                        link.address + " cannot be used: " + RedisConnection.describe(failure)
                                + ". Until it can, the switches stay as last read, and each shared rate limit keeps to "
                                + (!hasBeenUsed
                                        ? "a share for one of " + assumedInstances + " instances"
                                        : "this instance's last share"));
            }
        }
        limits.values().forEach(limit -> limit.sweep(MOST_REPORTS_A_TICK));
    }

    private void beginToUse() throws IOException, InterruptedException {
        long delayMs = isDown
                ? (Long) link.call(Script.REJOIN, List.of(keys.rejoin()), List.of(Long.toString(REJOIN_MS)))
                        .get(0)
                : 0;
        link.useAfter(MILLISECONDS.toNanos(Math.max(0, Math.min(delayMs, REJOIN_MS))));
        hasBeenUsed = true;
    }

    private static boolean awaitQuietly(CountDownLatch latch, long millis) {
        try {
            return latch.await(millis, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
