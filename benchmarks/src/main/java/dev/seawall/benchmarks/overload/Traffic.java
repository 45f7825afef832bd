package dev.seawall.benchmarks.overload;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleConsumer;

/**
 * What a server with several pages meets from a cold start, in simulation or over sockets. Times are in seconds.
 *
 * @param workers the size of each pool
 * @param patience how long clients wait
 */
record Traffic(
        String name, Target target, int seconds, int workers, double patience, Deadline deadline, List<Page> pages) {
    static final int SERVER_THREADS = 200;
    private static final double STEP = 0.1;

    enum Target {
        NOTHING_SHED,
        BYSTANDERS_SERVED,
        GOODPUT
    }

    enum Deadline {
        /** The server does not know the clients' patience. */
        NONE,
        /** It is the filter's default deadline, and the handlers ignore it. */
        DECLARED,
        /** The handlers give up at it too, as guarded ones do. */
        OBEYED,
        /** The request ends at it, but its work stays queued, as with an asynchronous handler on an executor. */
        ABANDONED
    }

    record Request(double at, Page page, double cost) {}

    /** Returns the requests in order. The seed fixes them, whatever the server does. */
    List<Request> draw(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Request> requests = new ArrayList<>();
        for (Page page : pages) {
            DoubleConsumer add = at -> requests.add(new Request(at, page, page.drawCost(at, random)));
            for (int step = 0; step < seconds / STEP; step++) {
                double rate = page.arrivals().applyAsDouble((step + 0.5) * STEP);
                for (double within = random.nextExponential() / rate;
                        within < STEP;
                        within += random.nextExponential() / rate) {
                    add.accept(step * STEP + within);
                }
            }
            for (double at = 0; at < seconds; at += page.burstGap()) {
                for (int i = 0; i < page.burstSize(); i++) {
                    add.accept(at);
                }
            }
        }
        requests.sort(Comparator.comparingDouble(Request::at));
        return requests;
    }

    Traffic lasting(int newSeconds) {
        return new Traffic(name, target, newSeconds, workers, patience, deadline, pages);
    }

    double patienceFor(Page page) {
        return page.habits().patience() > 0 ? page.habits().patience() : patience;
    }

    Duration patienceAsDuration() {
        return Duration.ofNanos((long) (patience * 1e9));
    }
}
