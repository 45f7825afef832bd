package dev.seawall.benchmarks.overload;

import dev.seawall.CallContext;
import dev.seawall.TimeSource;
import dev.seawall.benchmarks.overload.Traffic.Deadline;
import dev.seawall.benchmarks.overload.Traffic.Request;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.Admission;
import dev.seawall.test.ManualTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** A container in virtual time, and its clients: threads with a queue before them, a filter, and pools of workers behind it. */
final class SimulatedServer {
    /** Admits a request, or completes exceptionally to refuse it. */
    interface Filter {
        CompletableFuture<Admission> admit(Page page);
    }

    interface FilterFactory {
        Filter create(Traffic traffic, int threads, Executor pool, TimeSource time);
    }

    static final CompletableFuture<Admission> REFUSED =
            CompletableFuture.failedFuture(new IllegalStateException("refused"));

    private final ManualTime time = ManualTime.create();
    private final Traffic traffic;
    private final Filter filter;
    private final Pool threads;
    private final Map<Integer, Pool> pools = new HashMap<>();
    private final Answers answers;
    private final SplittableRandom random;

    private final class Pool implements Executor {
        private final Queue<Runnable> waiting = new ArrayDeque<>();
        private int free;

        Pool(int size) {
            free = size;
        }

        void take(Runnable then) {
            if (free > 0) {
                free--;
                then.run();
            } else {
                waiting.add(then);
            }
        }

        void giveBack() {
            if (waiting.isEmpty()) {
                free++;
            } else {
                after(0, waiting.remove()); // not at once, or a long queue would overflow the stack
            }
        }

        @Override
        public void execute(Runnable task) {
            take(() -> {
                task.run();
                giveBack();
            });
        }
    }

    private SimulatedServer(
            Traffic traffic, List<Request> requests, int threadCount, FilterFactory factory, long seed) {
        this.traffic = traffic;
        threads = new Pool(threadCount == 0 ? Integer.MAX_VALUE : threadCount);
        filter = factory.create(traffic, threadCount, threads, time);
        answers = new Answers(traffic, requests);
        random = new SplittableRandom(-seed);
    }

    /** With 0 threads they never run out, as with virtual threads or asynchronous handlers. */
    static Answers run(Traffic traffic, int threads, FilterFactory factory, long seed) {
        List<Request> requests = traffic.draw(seed);
        SimulatedServer server = new SimulatedServer(traffic, requests, threads, factory, seed);
        for (Page page : traffic.pages()) {
            for (int caller = 0; caller < page.habits().callers(); caller++) {
                server.after(0, () -> server.askAgain(page, Integer.MAX_VALUE, true));
            }
        }
        for (Request request : requests) {
            server.time.advance(Duration.ofNanos((long) (request.at() * 1e9) - server.time.nanoTime()));
            server.ask(request, request.page().habits().retries(), false);
        }
        double longest =
                traffic.pages().stream().mapToDouble(traffic::patienceFor).max().orElseThrow();
        server.time.advance(Duration.ofNanos((long) (1e9 * (traffic.seconds() + longest - server.now()))));
        return server.answers;
    }

    static Filter seawall(Traffic traffic, int threads, Executor pool, TimeSource time) {
        LoadShedder shedder = LoadShedder.builder("api").timeSource(time).build();
        shedder.watchQueueOf(pool);
        AtomicLong paths = new AtomicLong();
        return page -> {
            CallContext context = CallContext.detached().withPriority(page.priority());
            return shedder.admitAsync(
                    traffic.deadline() == Deadline.NONE
                            ? context
                            : context.withTimeout(Duration.ofNanos((long) (1e9 * traffic.patienceFor(page))), time),
                    page.habits().newPaths() ? page.name() + "/" + paths.incrementAndGet() : page.name(),
                    threads);
        };
    }

    static Filter none(Traffic traffic, int threads, Executor pool, TimeSource time) {
        return page -> CompletableFuture.completedFuture(admission(() -> {}, () -> {}));
    }

    static Admission admission(Runnable onSuccess, Runnable onTimeout) {
        return new Admission() {
            @Override
            public void leftThread() {}

            @Override
            public void succeeded() {
                onSuccess.run();
            }

            @Override
            public void timedOut() {
                onTimeout.run();
            }

            @Override
            public void ignore() {
                throw new UnsupportedOperationException("simulated requests are not cancelled");
            }
        };
    }

    private double now() {
        return time.nanoTime() / 1e9;
    }

    private void after(double seconds, Runnable task) {
        time.runAt(time.nanoTime() + (long) (seconds * 1e9), task);
    }

    private void askAgain(Page page, int retries, boolean afterAnAnswerToo) {
        if (now() < traffic.seconds()) {
            Request request = new Request(now(), page, page.drawCost(now(), random));
            answers.onOffered(request);
            ask(request, retries, afterAnAnswerToo);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void ask(Request request, int retries, boolean afterAnAnswerToo) {
        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        if (retries > 0) {
            after(traffic.patienceFor(request.page()), () -> answered.complete(false));
            answered.thenAccept(inTime -> {
                if (!inTime || afterAnAnswerToo) {
                    after(inTime ? 0 : Habits.PAUSE, () -> askAgain(request.page(), retries - 1, afterAnAnswerToo));
                }
            });
        }
        threads.take(() -> serve(request, answered));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void serve(Request request, CompletableFuture<Boolean> answered) {
        long giveUpAt = traffic.deadline() == Deadline.OBEYED || traffic.deadline() == Deadline.ABANDONED
                ? time.nanoTime() + (long) (1e9 * traffic.patienceFor(request.page()))
                : Long.MAX_VALUE;
        filter.admit(request.page()).whenComplete((admission, refusal) -> {
            if (refusal == null) {
                handle(request, admission, giveUpAt, answered);
            } else {
                answers.onShed();
                answered.complete(false);
                threads.giveBack();
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handle(Request request, Admission admission, long giveUpAt, CompletableFuture<Boolean> answered) {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        if (giveUpAt != Long.MAX_VALUE) {
            time.runAt(giveUpAt, () -> inTime.complete(false));
        }
        Pool pool = pools.computeIfAbsent(
                request.page().pool(),
                number -> new Pool(number == Page.NO_POOL ? Integer.MAX_VALUE : traffic.workers()));
        long workEndsBy = traffic.deadline() == Deadline.ABANDONED ? Long.MAX_VALUE : giveUpAt;
        pool.take(() -> time.runAt(Math.min(workEndsBy, time.nanoTime() + (long) (request.cost() * 1e9)), () -> {
            pool.giveBack();
            inTime.complete(time.nanoTime() < giveUpAt);
        }));
        inTime.thenAccept(succeeded -> {
            answered.complete(succeeded);
            if (succeeded) {
                answers.onAnswer(request, now());
                sendBody(request.page().habits(), admission);
            } else {
                admission.timedOut();
                threads.giveBack();
            }
        });
    }

    private void sendBody(Habits habits, Admission admission) {
        if (habits.body() == 0) {
            admission.succeeded();
            threads.giveBack();
            return;
        }
        admission.responseBegan();
        if (habits.bodyHoldsThread()) {
            after(habits.body(), () -> {
                admission.succeeded();
                threads.giveBack();
            });
        } else {
            admission.leftThread();
            threads.giveBack();
            after(habits.body(), admission::succeeded);
        }
    }
}
