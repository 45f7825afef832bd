package dev.seawall.internal.shed;

/** The most answers in a nanosecond that a route has given lately. Used under the queue's lock. */
final class Throughput {
    /** A window has at least this many answers, and lasts this share of the deadline, so that chance and bursts even out. */
    private static final int ANSWERS_IN_A_WINDOW = 16;

    private static final double WINDOW_IN_DEADLINES = 1.0 / 8;
    /** The best window fades over at least this many deadlines and answers, so that it outlasts the gap after a slowdown. */
    private static final int MEMORY_IN_DEADLINES = 2;

    private static final int MEMORY_IN_ANSWERS = 64;

    private double best;
    private long windowStart;
    private int inWindow = -1;
    private boolean hasHadFullWindow;

    /** Returns 0 until three answers have come. */
    double best() {
        return best;
    }

    void onAnswer(double deadline, long now) {
        best -= Math.min(1 / (MEMORY_IN_DEADLINES * deadline), best / MEMORY_IN_ANSWERS);
        if (++inWindow == 0) {
            windowStart = now;
        }
        double inThisWindow = inWindow < 2 ? 0 : (double) inWindow / Math.max(1, now - windowStart);
        boolean isFull = inWindow >= ANSWERS_IN_A_WINDOW && now - windowStart >= WINDOW_IN_DEADLINES * deadline;
        // Until one window is full, the figure is too rough to be kept as the best.
        best = !hasHadFullWindow ? inThisWindow : isFull ? Math.max(best, inThisWindow) : best;
        if (isFull) {
            hasHadFullWindow = true;
            inWindow = 0;
            windowStart = now;
        }
    }
}
