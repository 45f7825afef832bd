package dev.seawall.benchmarks.overload;

import dev.seawall.benchmarks.overload.Traffic.Request;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Sends a {@link Traffic} to a port on loopback. Latency counts from when a request was due, so a late sender hides nothing. */
final class Clients implements AutoCloseable {
    private static final int MOST_IN_FLIGHT = 2000;
    private static final int STEADY_CALLERS = 4;

    /** Blocking connections cost far less CPU than the JDK's newer client, which could not keep up on one core. */
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private final Traffic traffic;
    private final int port;

    static {
        System.setProperty("http.maxConnections", String.valueOf(MOST_IN_FLIGHT));
    }

    Clients(Traffic traffic, int port) {
        this.traffic = traffic;
        this.port = port;
    }

    /** Sends each request when it is due, whatever has become of the others. */
    Answers sendOnSchedule() throws InterruptedException {
        return send(MOST_IN_FLIGHT, true);
    }

    /** Returns the most work that the server does in a second for a few callers who wait for their answers. */
    double bestGoodput() throws InterruptedException {
        return send(STEADY_CALLERS, false).goodput();
    }

    private Answers send(int atOnce, boolean onSchedule) throws InterruptedException {
        List<Request> requests = traffic.draw(1);
        Answers answers = new Answers(traffic, requests);
        Semaphore room = new Semaphore(atOnce);
        long start = System.nanoTime();
        long id = 100_000;
        for (Page page : traffic.pages()) {
            for (int caller = 0; caller < page.habits().callers(); caller++) {
                room.acquire();
                SplittableRandom random = new SplittableRandom(caller);
                threads.execute(() -> keepAsking(page, random, start, answers, room));
            }
        }
        for (Request drawn : requests) {
            long due = start + (long) (drawn.at() * 1e9);
            while (onSchedule && System.nanoTime() < due) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            if (!room.tryAcquire(
                    onSchedule ? 0 : start + traffic.seconds() * 1_000_000_000L - System.nanoTime(),
                    TimeUnit.NANOSECONDS)) {
                continue; // offered and never answered
            }
            Request request =
                    onSchedule ? drawn : new Request((System.nanoTime() - start) / 1e9, drawn.page(), drawn.cost());
            long own = id++;
            threads.execute(() -> {
                try {
                    ask(request, own, start, answers);
                } finally {
                    room.release();
                }
            });
        }
        if (!room.tryAcquire(atOnce, 60, TimeUnit.SECONDS)) {
            throw new IllegalStateException("The clients' requests did not end; the machine is too busy to measure");
        }
        return answers;
    }

    private void keepAsking(Page page, SplittableRandom random, long start, Answers answers, Semaphore room) {
        try {
            // The callers begin over a second, as a server's backlog of connections would otherwise overflow.
            LockSupport.parkNanos(random.nextLong(1_000_000_000));
            for (double at = 0; (at = (System.nanoTime() - start) / 1e9) < traffic.seconds(); ) {
                Request request = new Request(at, page, page.drawCost(at, random));
                answers.onOffered(request);
                if (!ask(request, random.nextLong(100_000, 1_000_000), start, answers)) {
                    LockSupport.parkNanos((long) (1e9 * Habits.PAUSE));
                }
            }
        } finally {
            room.release();
        }
    }

    /** Returns whether the request was answered. */
    private boolean ask(Request request, long id, long start, Answers answers) {
        try {
            int status = get(PageServlet.pathOf(request, id), (int) (1000 * traffic.patienceFor(request.page())));
            if (status == 200) {
                answers.onAnswer(request, (System.nanoTime() - start) / 1e9);
            } else if (status == 503) {
                answers.onShed();
            }
            return status == 200;
        } catch (IOException gaveUp) {
            return false;
        }
    }

    private int get(String path, int timeoutMillis) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(timeoutMillis);
        connection.setReadTimeout(timeoutMillis);
        int status = connection.getResponseCode();
        try (InputStream body = status == 200 ? connection.getInputStream() : connection.getErrorStream()) {
            if (body != null) {
                body.readAllBytes(); // so that the connection is kept
            }
        }
        return status;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
