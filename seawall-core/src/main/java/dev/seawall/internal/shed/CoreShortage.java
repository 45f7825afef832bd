package dev.seawall.internal.shed;

import dev.seawall.Priority;

/**
 * Sheds by the wait for a core. A limit on requests at once cannot do that alone: a handler that keeps its core to its
 * end runs by itself, however many wait behind it. Used under the queue's lock.
 */
final class CoreShortage implements ShedCause {
    private static final long PERIOD_NANOS = 1_000_000_000L;
    /** A server that is merely busy has a few long waits too, which must not keep a shortage alive. */
    private static final double LEAST_SHED = 0.1;

    private boolean exists;
    private long periodEnd;
    private int arrivals;
    private int shed;
    private CoreWait lastWait = CoreWait.NONE;

    boolean refuses(Priority priority, double allowedServerWait, CoreWait wait, long now) {
        if (now >= periodEnd) {
            exists &= now < periodEnd + PERIOD_NANOS && shed > LEAST_SHED * arrivals;
            periodEnd = now + PERIOD_NANOS;
            arrivals = 0;
            shed = 0;
        }
        exists |= wait.lasting() && wait.nanos() > 0.6 * allowedServerWait;
        double allowed = switch (priority) {
            case CRITICAL -> 1;
            case HIGH -> 0.4;
            case NORMAL -> 0.3;
            case LOW -> 0.2;
        };
        boolean refuses = exists && wait.nanos() > allowed * allowedServerWait;
        lastWait = wait;
        arrivals++;
        shed += refuses ? 1 : 0;
        return refuses;
    }

    @Override
    public String describe() {
        return "on all routes, because " + describe(lastWait);
    }

    static String describe(CoreWait wait) {
        return "work waits " + SheddingLog.describe((double) wait.nanos()) + " for a core";
    }
}
