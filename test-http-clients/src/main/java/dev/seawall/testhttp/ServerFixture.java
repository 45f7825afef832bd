package dev.seawall.testhttp;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.awaitility.Awaitility.await;

import dev.seawall.Bulkhead;
import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.test.ManualTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A server for each test, and guards whose permits must all come back. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // an interrupt would not end a blocked socket
public abstract class ServerFixture {
    protected final ManualTime time = ManualTime.create();
    protected final Bulkhead bulkhead = Bulkhead.of(5);
    protected final ExecutorService callers = Executors.newCachedThreadPool();
    protected final Duration timeout;
    protected ScriptedServer server;

    private final Deque<AutoCloseable> toClose = new ArrayDeque<>();

    protected ServerFixture(Duration timeout) {
        this.timeout = timeout;
    }

    /** Starts the test's {@link #server}, or another in its place. */
    protected final ScriptedServer serve(ScriptedServer.Wire wire) throws Exception {
        server = closeLater(new ScriptedServer(wire));
        return server;
    }

    protected final <C extends AutoCloseable> C closeLater(C resource) {
        toClose.push(resource);
        return resource;
    }

    @AfterEach
    protected final void everyPermitComesBack() throws Exception {
        try {
            eventually(() -> bulkhead.inUse() == 0);
        } finally {
            callers.shutdownNow();
            for (AutoCloseable resource : toClose) {
                resource.close();
            }
        }
    }

    /** One attempt, on manual time. */
    protected final Guard.Builder once() {
        return Guard.builder("pricing").timeout(timeout).bulkhead(bulkhead).timeSource(time);
    }

    /** Three attempts for what is safe, with no backoff, on the real clock with time to spare. */
    protected final Guard.Builder retrying() {
        return Guard.builder("pricing")
                .timeout(ofMinutes(1))
                .bulkhead(bulkhead)
                .idempotent(false)
                .retry(Retry.attempts(3).backoff(Duration.ZERO, Duration.ZERO).withoutBudget());
    }

    /** Also runs the timers that are due: another thread may set one just after the test has moved the clock past it. */
    protected final void eventually(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(ofMillis(2))
                .atMost(ofSeconds(30))
                .until(() -> {
                    time.advance(Duration.ZERO);
                    return condition.call();
                });
    }

    protected final <T> T outcome(Future<T> future) throws Exception {
        eventually(future::isDone);
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception own ? own : e;
        }
    }
}
