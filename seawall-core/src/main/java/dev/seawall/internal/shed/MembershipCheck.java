package dev.seawall.internal.shed;

/** Checks whether a route belongs in the overload group that it was put in, from its first requests there. */
final class MembershipCheck {
    private static final int FEWEST_SAMPLES = 4;
    private static final int MOST_SAMPLES = 32;

    private final double usual;
    private final Mean before = new Mean();
    private final Mean own = new Mean();
    /** The overload group's other routes, between the first of this one's samples and the last. */
    private final Mean others = new Mean();

    private final Mean groupAtFirst = new Mean();

    /** Takes the latency that it joined with, and its usual one if it joined for being slower than that, or else 0. */
    MembershipCheck(double latency, double usual) {
        this.usual = usual;
        before.add(latency);
    }

    /** Adds a request that was running when the route joined. */
    void addFromBefore(double latency) {
        before.add(latency);
    }

    /** Adds a request that ran under the overload group's limit, given all the overload group's requests up to this one. */
    void addInGroup(double latency, Mean overload) {
        if (own.count == MOST_SAMPLES) {
            return;
        }
        if (own.count == 0) {
            groupAtFirst.count = overload.count - 1;
            groupAtFirst.sum = overload.sum - latency;
        }
        own.add(latency);
        others.count = overload.count - groupAtFirst.count - own.count;
        others.sum = overload.sum - groupAtFirst.sum - own.sum;
    }

    boolean needsSamples() {
        return own.count < FEWEST_SAMPLES;
    }

    boolean isMistaken() {
        boolean wasNotDelayed = before.count > FEWEST_SAMPLES && before.value() < 1.5 * usual;
        if (wasNotDelayed || needsSamples() || others.count < FEWEST_SAMPLES) {
            return wasNotDelayed;
        }
        boolean tooQuickToHaveQueued = own.value() < others.value() / 10;
        boolean noQuickerThanBefore = own.value() > 2 * others.value() && own.value() > 0.6 * before.value();
        return tooQuickToHaveQueued || noQuickerThanBefore;
    }
}
