package dev.seawall.internal.shed;

/** How much was asked of the service in the last second or two, as a share of its limit. Used under the queue's lock. */
final class RecentDemand {
    /** In nanoseconds. Two periods are kept, which is about what an autoscaler's scrape can use. */
    private static final long PERIOD = 1_000_000_000L;
    /** Whatever the limit says, a service that sheds this share of its calls is full. */
    private static final double SHED_WHEN_FULL = 0.1;
    /** A service that admits nothing would otherwise have no finite figure. */
    private static final int MOST_SATURATION = 100;

    private Period current = new Period();
    private Period previous = new Period();

    private static final class Period {
        long nanos;
        double fullNanos;
        long admitted;
        long shed;
    }

    void addTime(double shareInUse, long nanos) {
        long left = Math.min(nanos, 3 * PERIOD); // any more would be dropped anyway
        while (left > 0) {
            long part = Math.min(left, PERIOD - current.nanos);
            current.nanos += part;
            current.fullNanos += shareInUse * part;
            left -= part;
            if (current.nanos == PERIOD) {
                previous = current;
                current = new Period();
            }
        }
    }

    void onAdmitted() {
        current.admitted++;
    }

    void onShed() {
        current.shed++;
    }

    double saturation() {
        double inUse = (current.fullNanos + previous.fullNanos) / Math.max(1, current.nanos + previous.nanos);
        double shed = (double) (current.shed + previous.shed);
        double admitted = (double) Math.max(1, current.admitted + previous.admitted);
        double shedShare = shed / (shed + admitted);
        double full = Math.max(inUse, Math.min(1, shedShare / SHED_WHEN_FULL));
        return Math.min(MOST_SATURATION, full * (1 + shed / admitted));
    }
}
