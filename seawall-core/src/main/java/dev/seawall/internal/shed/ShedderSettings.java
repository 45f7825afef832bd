package dev.seawall.internal.shed;

/** What a shedder's builder was told. Times are in nanoseconds. */
public record ShedderSettings(String name, int minLimit, int maxLimit, int maxQueued, long maxWait) {
    /** The {@code maxWait} that follows the service's latency. */
    public static final long AUTOMATIC = -1;

    /** A fixed limit is the highest one, and does not keep requests from being refused below it. */
    int lowestLimit() {
        return isFixed() ? 1 : minLimit;
    }

    boolean isFixed() {
        return minLimit == maxLimit;
    }
}
