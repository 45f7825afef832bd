package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One named limit: this instance's share of it, and a window for each key in use. The guard bounds the keys. */
final class SharedLimit implements SharedQuota {
    /** Instances that are missing for less than this may only have been evicted from the list. */
    private static final long ALL_REPORT_WITHIN = MILLISECONDS.toNanos(1500);

    private static final int MOST_CHECKS_A_TICK = 500;

    private record WindowId(long period, @Nullable String key) {}

    private final String name;
    private final KeyNames keys;
    private final ScriptSender redis;
    private final TimeSource clock;
    private final Map<WindowId, SharedWindow> windows = new ConcurrentHashMap<>();
    private Iterator<SharedWindow> unchecked = Collections.emptyIterator();
    private volatile Share share;
    private volatile @Nullable SharedWindow guardsOwn;

    SharedLimit(String name, KeyNames keys, ScriptSender redis, Share assumed, TimeSource clock) {
        this.name = name;
        this.keys = keys;
        this.redis = redis;
        this.share = assumed;
        this.clock = clock;
    }

    @Override
    public long reserve(@Nullable String key, RateWindow.Settings limit, int cost, long waited, long timeLeft) {
        WindowId id = new WindowId(limit.period(), key);
        while (true) {
            SharedWindow window = windows.get(id);
            if (window == null) {
                window = windows.computeIfAbsent(id, unused -> newWindow(key, limit));
            }
            long answer = window.reserve(limit, cost, waited, timeLeft);
            if (answer != SharedWindow.RETIRED) {
                return answer;
            }
            windows.remove(id, window);
        }
    }

    @Override
    public String explainRefusal(@Nullable String key, RateWindow.Settings limit) {
        String whole = limit.calls() + " per " + Nanos.describe(limit.period()) + " for all instances";
        return redis.isInUse() && !redis.isLate()
                ? whole
                : whole + ", of which this one has " + share.of(limit.calls(), key) + " while Redis does not answer";
    }

    /** Reports this instance's use. The answer counts only if Redis is in use: after an outage, others are yet to report. */
    CompletionStage<?> renewShare(String instance) {
        SharedWindow own = guardsOwn;
        List<String> arguments =
                List.of(instance, Long.toString(own == null ? 0 : own.use()), Long.toString(share.millionths()));
        boolean counts = redis.isInUse();
        return redis.send(Script.SHARE, List.of(keys.shares(name)), arguments).thenAccept(reply -> {
            long now = clock.nanoTime();
            int instances = ((Long) reply.get(0)).intValue();
            if (counts && (instances >= share.instances() || now - share.heardAt() > ALL_REPORT_WITHIN)) {
                share = new Share(
                        instances, ((Long) reply.get(1)).intValue(), (Long) reply.get(2), (Long) reply.get(3), now);
            }
        });
    }

    /** Asks whether Redis still has the logs that this instance has turns in. It may evict one, and tell nobody. */
    @SuppressWarnings("FutureReturnValueIgnored") // the redis keeps the failure
    void checkLogs() {
        if (!unchecked.hasNext()) {
            unchecked = windows.values().iterator();
        }
        List<SharedWindow> due = new ArrayList<>();
        while (unchecked.hasNext() && due.size() < MOST_CHECKS_A_TICK) {
            SharedWindow window = unchecked.next();
            if (window.hasTurnsInLog()) {
                due.add(window);
            }
        }
        if (!due.isEmpty()) {
            redis.send(Script.BORN, due.stream().map(window -> window.redisKey).toList(), List.of())
                    .thenAccept(reply -> {
                        for (int i = 0; i < due.size(); i++) {
                            due.get(i).sawLogBornAt((Long) reply.get(i));
                        }
                    });
        }
    }

    /** Drops the idle windows, and has up to that many report. */
    void sweep(int mostReports) {
        int reports = 0;
        for (SharedWindow window : windows.values()) {
            reports += reports < mostReports && window.report() ? 1 : 0;
        }
        windows.values().removeIf(SharedWindow::retireIfIdle);
    }

    private SharedWindow newWindow(@Nullable String key, RateWindow.Settings limit) {
        SharedWindow window =
                new SharedWindow(keys.log(name, limit.period(), key), key, limit, redis, () -> share, clock);
        if (key == null) {
            guardsOwn = window;
        }
        return window;
    }
}
