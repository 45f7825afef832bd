package dev.seawall.redis.internal;

/** Estimates how many turns calls have asked for in the last stretch of time, from two counts. */
final class RecentCalls {
    private final long stretch;
    private long began;
    private long current;
    private long previous;

    RecentCalls(long stretch) {
        this.stretch = stretch;
    }

    void add(long now, int turns) {
        advance(now);
        current += turns;
    }

    double count(long now) {
        advance(now);
        return current + previous * (1 - (double) (now - began) / stretch);
    }

    private void advance(long now) {
        if (now - began >= stretch) {
            boolean adjoins = now - began < 2 * stretch;
            previous = adjoins ? current : 0;
            began = adjoins ? began + stretch : now;
            current = 0;
        }
    }
}
