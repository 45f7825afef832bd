package dev.seawall.internal.shed;

/**
 * Notices that a limit is shrinking in vain, because requests are slow by themselves and not in a queue. A request's company
 * is how many ran when it started. Times are in nanoseconds. Used under the queue's lock.
 */
final class SlowWork {
    /** The means are over this many answers. Over fewer, chance would often pass for a trend. */
    private static final int SAMPLES = 16;
    /** A latency within this factor of an earlier one has hardly changed. In a queue, it would have halved with the company. */
    private static final double HARDLY_LESS = 0.8;
    /** A sudden loss of capacity can pass for one such halving, while the means catch up with it. */
    private static final int HALVINGS = 2;
    /** This many slow answers in a row, each with no company, are proof by themselves. */
    private static final int SLOW_ALONE = 4;

    private int samples;
    private double company;
    private double latency;
    private double target;
    private double companyAtFirst;
    private double companyBefore;
    private double latencyBefore;
    private int halvings;
    private int slowAlone;

    boolean isShownBy(int itsCompany, double took, double itsTarget) {
        samples = Math.min(SAMPLES, samples + 1);
        company += (itsCompany - company) / samples;
        latency += (took - latency) / samples;
        target += (itsTarget - target) / samples;
        companyAtFirst = Math.max(companyAtFirst, company);
        slowAlone = itsCompany == 1 && took > itsTarget ? slowAlone + 1 : 0;
        boolean hasHalved = company <= companyBefore / 2;
        if (hasHalved || company > companyBefore || latency <= target) {
            boolean isAsBefore = latency > HARDLY_LESS * latencyBefore && HARDLY_LESS * latency < latencyBefore;
            halvings = hasHalved && isAsBefore && latency > target ? halvings + 1 : 0;
            companyBefore = company;
            latencyBefore = latency;
        }
        if (slowAlone < SLOW_ALONE && halvings < HALVINGS) {
            return false;
        }
        latency = slowAlone > 0 ? Math.max(latency, took) : latency;
        slowAlone = 0;
        halvings = 0;
        return true;
    }

    /** Returns the usual latency that this shows. Like any usual latency, it is a little under the mean. */
    double usual() {
        return HARDLY_LESS * latency;
    }

    /** Returns how many ran before the limit shrank. */
    double companyAtFirst() {
        return companyAtFirst;
    }
}
