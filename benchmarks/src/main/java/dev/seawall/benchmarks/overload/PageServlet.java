package dev.seawall.benchmarks.overload;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;

/** Does the work of a {@link Traffic}'s pages. A request names its own cost, so that a seed fixes the work. */
@SuppressWarnings("serial")
final class PageServlet extends HttpServlet {
    private final Traffic traffic;
    private final boolean async;
    private final Semaphore workers;
    private final ExecutorService asyncWorkers;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final CountDownLatch stopped = new CountDownLatch(1);

    PageServlet(Traffic traffic, boolean async) {
        this.traffic = traffic;
        this.async = async;
        workers = new Semaphore(traffic.workers(), true);
        asyncWorkers = Executors.newFixedThreadPool(traffic.workers());
    }

    static String pathOf(Traffic.Request request, long id) {
        return "/" + request.page().name() + "/" + id + "?" + (long) (request.cost() * 1e9);
    }

    static Page pageOf(Traffic traffic, HttpServletRequest request) {
        return pageOf(traffic, request.getRequestURI());
    }

    static Page pageOf(Traffic traffic, String path) {
        return traffic.pages().stream()
                .filter(page -> path.startsWith("/" + page.name() + "/"))
                .findFirst()
                .orElseThrow();
    }

    /** Frees every handler, hung ones too. */
    void stop() {
        stopped.countDown();
        timer.shutdownNow();
        asyncWorkers.shutdownNow();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {
        long cost = Long.parseLong(request.getQueryString());
        long limit = traffic.deadline() == Traffic.Deadline.OBEYED
                ? (long) (1e9 * traffic.patienceFor(pageOf(traffic, request)))
                : Long.MAX_VALUE;
        long takes = Math.min(cost, limit);
        int pool = pageOf(traffic, request).pool();
        if (cost > limit) {
            response.setStatus(HttpServletResponse.SC_GATEWAY_TIMEOUT);
        }
        if (pool == Page.CPU) {
            Computation.run(cost);
        } else if (async) {
            AsyncContext later = request.startAsync();
            later.setTimeout(0);
            if (pool == Page.NO_POOL) {
                timer.schedule(later::complete, takes, NANOSECONDS);
            } else {
                asyncWorkers.submit(() -> {
                    pause(takes);
                    later.complete();
                });
            }
        } else if (pool == Page.NO_POOL) {
            pause(takes);
        } else {
            workers.acquireUninterruptibly();
            pause(takes);
            workers.release();
        }
    }

    private void pause(long nanos) {
        try {
            stopped.await(nanos, NANOSECONDS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }
}
