package dev.seawall.internal.shed;

/** What a shedder's builder was told. Times are in nanoseconds. */
public record ShedderSettings(String name, int minLimit, int maxLimit, int maxQueued, long maxWait) {
    /** The {@code maxWait} that follows the service's latency. */
    public static final long AUTOMATIC = -1;

    boolean isFixed() {
        return minLimit == maxLimit;
    }
}
