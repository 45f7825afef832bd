package dev.seawall.spring.auto.cache;

import dev.seawall.internal.Daemons;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** The entries that may be out of date, because a write or an eviction failed. They are not read until they have been evicted. */
final class OwedEvictions implements SmartLifecycle {
    /** Past it, the whole space is cleared instead. */
    static final int MOST_KEYS = 100_000;

    private static final int MOST_SPACES = 10_000;
    private static final long LONGEST_STOP_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Stands for every entry of a space. */
    static final Object ALL = new Object();

    /** Compared by identity, so that paying one never cancels a later one for the same entry. */
    private static final class Debt {
        final Object key;

        Debt(Object key) {
            this.key = key;
        }
    }

    private record Debts(GuardedCache cache, CacheStore store, Map<Object, Debt> byEntry) {}

    private final Map<Object, Debts> bySpace = new ConcurrentHashMap<>();
    private volatile @Nullable ScheduledExecutorService timer;

    /** Takes a key, or {@link #ALL}. Returns false if there is no room to remember it. */
    boolean add(GuardedCache cache, CacheStore store, Object key) {
        Object space = store.space();
        Object entry = key == ALL ? ALL : store.entryOf(key);
        if (bySpace.size() >= MOST_SPACES && !bySpace.containsKey(space)) {
            return false;
        }
        bySpace.compute(space, (same, known) -> {
            if (entry == ALL || (known != null && known.byEntry.size() >= MOST_KEYS)) {
                return new Debts(cache, store, new ConcurrentHashMap<>(Map.of(ALL, new Debt(ALL))));
            }
            Debts debts = known != null ? known : new Debts(cache, store, new ConcurrentHashMap<>());
            debts.byEntry.put(entry, new Debt(key));
            return debts;
        });
        return true;
    }

    boolean has(CacheStore store, Object key) {
        Debts debts = bySpace.isEmpty() ? null : bySpace.get(store.space());
        return debts != null && (debts.byEntry.containsKey(ALL) || debts.byEntry.containsKey(store.entryOf(key)));
    }

    /** Pays what keeps this key from being read, and returns whether it could. Only a tenant's own thread can pay for that tenant. */
    boolean payFor(CacheStore store, Object key) {
        Debts debts = bySpace.isEmpty() ? null : bySpace.get(store.space());
        return debts == null || (pay(debts, ALL, false) && pay(debts, store.entryOf(key), false));
    }

    private static boolean pay(Debts debts, Object entry, boolean patiently) {
        Debt debt = debts.byEntry.get(entry);
        if (debt == null) {
            return true;
        }
        boolean paid = debts.cache.tryToEvict(debt.key, patiently);
        if (paid) {
            debts.byEntry.remove(entry, debt);
        }
        return paid;
    }

    /** Other instances read these entries too, so they go as soon as the cache is back. */
    private void payAll(boolean patiently, BooleanSupplier hasTime) {
        bySpace.forEach((space, debts) -> {
            if (isTrue(() -> space.equals(debts.store.space()))) {
                for (Map.Entry<Object, Debt> owed : debts.byEntry.entrySet()) {
                    Object entry = owed.getKey();
                    // The key's object may have been changed since, or may mean something else on this thread.
                    boolean isSame =
                            entry == ALL || isTrue(() -> entry.equals(debts.store.entryOf(owed.getValue().key)));
                    if (!hasTime.getAsBoolean()
                            || (isSame && !isTrue(() -> pay(debts, entry, patiently && entry == ALL)))) {
                        break;
                    }
                }
            }
            bySpace.computeIfPresent(space, (same, left) -> left.byEntry.isEmpty() ? null : left);
        });
    }

    private static boolean isTrue(BooleanSupplier step) {
        try {
            return step.getAsBoolean();
        } catch (RuntimeException needsARequest) {
            return false;
        }
    }

    @Override
    public void start() {
        ScheduledExecutorService started = Executors.newSingleThreadScheduledExecutor(
                new Daemons("seawall-evictions", Thread.currentThread().getContextClassLoader()));
        var unused =
                started.scheduleWithFixedDelay(() -> payAll(true, () -> !started.isShutdown()), 1, 1, TimeUnit.SECONDS);
        timer = started;
    }

    @Override
    public void stop() {
        ScheduledExecutorService running = timer;
        timer = null;
        if (running != null) {
            running.shutdownNow();
        }
        long began = System.nanoTime();
        payAll(false, () -> System.nanoTime() - began < LONGEST_STOP_NANOS);
        bySpace.values()
                .forEach(
                        debts -> Dependencies.LOG.log(
                                Level.ERROR,
                                "Cache '" + debts.cache.getName()
                                        + "' may hold values that are out of date, since this instance stops before it could evict them. Clear that cache"));
    }

    @Override
    public boolean isRunning() {
        return timer != null;
    }

    /** It stops after the requests and the listeners, and just before Redis's connections. */
    @Override
    public int getPhase() {
        return 1;
    }
}
