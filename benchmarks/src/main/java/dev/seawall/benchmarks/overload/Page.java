package dev.seawall.benchmarks.overload;

import dev.seawall.Priority;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;

/**
 * One page of a server, and the requests for it.
 *
 * @param arrivals how many come in a second, at a given second, as a Poisson stream
 * @param burstSize how many more come at once, every {@code burstGap} seconds from the start
 * @param cost the mean seconds of work, at a given second
 * @param pool the number of the pool of workers that it waits for, or {@link #NO_POOL} or {@link #CPU}
 * @param bystander whether it needs nothing that is in trouble
 */
record Page(
        String name,
        Priority priority,
        DoubleUnaryOperator arrivals,
        int burstSize,
        double burstGap,
        DoubleUnaryOperator cost,
        double sigma,
        int pool,
        boolean bystander,
        Habits habits) {
    static final int NO_POOL = -1;
    static final int CPU = -2;
    /** A cost that outlasts every run. */
    static final double HANGS = 3600;

    static Page of(String name, double perSecond, double seconds) {
        return new Page(name, Priority.NORMAL, at -> perSecond, 0, 1, at -> seconds, 0, NO_POOL, false, Habits.USUAL);
    }

    boolean critical() {
        return priority == Priority.CRITICAL;
    }

    double drawCost(double at, SplittableRandom random) {
        return cost.applyAsDouble(at) * Math.exp(sigma * random.nextGaussian() - sigma * sigma / 2);
    }

    Page asCritical() {
        return withPriority(Priority.CRITICAL);
    }

    Page withPriority(Priority newPriority) {
        return new Page(name, newPriority, arrivals, burstSize, burstGap, cost, sigma, pool, bystander, habits);
    }

    Page with(Habits newHabits) {
        return new Page(name, priority, arrivals, burstSize, burstGap, cost, sigma, pool, bystander, newHabits);
    }

    Page asBystander() {
        return new Page(name, priority, arrivals, burstSize, burstGap, cost, sigma, pool, true, habits);
    }

    Page withBursts(int size, double gap) {
        return new Page(name, priority, arrivals, size, gap, cost, sigma, pool, bystander, habits);
    }

    /** Makes its costs log-normal. */
    Page withSpread(double newSigma) {
        return new Page(name, priority, arrivals, burstSize, burstGap, cost, newSigma, pool, bystander, habits);
    }

    Page on(int newPool) {
        return new Page(name, priority, arrivals, burstSize, burstGap, cost, sigma, newPool, bystander, habits);
    }

    Page costing(double seconds, double from, double until) {
        return withCost(at -> at >= from && at < until ? seconds : cost.applyAsDouble(at));
    }

    /** Work that starts in this time goes on only at its end. */
    Page hanging(double from, double until) {
        return withCost(at -> cost.applyAsDouble(at) + (at >= from && at < until ? until - at : 0));
    }

    private Page withCost(DoubleUnaryOperator newCost) {
        return new Page(name, priority, arrivals, burstSize, burstGap, newCost, sigma, pool, bystander, habits);
    }

    Page arriving(double perSecond, double from, double until) {
        DoubleUnaryOperator changed = at -> at >= from && at < until ? perSecond : arrivals.applyAsDouble(at);
        return new Page(name, priority, changed, burstSize, burstGap, cost, sigma, pool, bystander, habits);
    }
}
