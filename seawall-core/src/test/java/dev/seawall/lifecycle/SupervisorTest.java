package dev.seawall.lifecycle;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.OverloadedException;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class SupervisorTest {
    private final ManualTime time = ManualTime.create();
    private final Health health = Health.builder().detectDeadlocks(false).build();
    private final Supervisor.Builder builder =
            Supervisor.builder("background").health(health).timeSource(time);
    private final AtomicInteger steadyStarts = new AtomicInteger();
    private final AtomicInteger steadyRunning = new AtomicInteger();

    private void steady() throws InterruptedException {
        steadyRunning.incrementAndGet();
        steadyStarts.incrementAndGet();
        try {
            new CountDownLatch(1).await();
        } finally {
            steadyRunning.decrementAndGet();
        }
    }

    private static void crash() {
        throw new StackOverflowError();
    }

    @Test
    void aLoggerThatThrowsCostsNoRestart() {
        Logger logger = Logger.getLogger("dev.seawall");
        logger.setFilter(line -> {
            throw new NoClassDefFoundError("a broken appender");
        });
        AtomicInteger starts = new AtomicInteger();
        builder.timeSource(ManualTime.autoAdvancing()).worker("flaky", () -> {
            if (starts.incrementAndGet() == 1) {
                crash();
            }
            steady();
        });
        try (Supervisor supervisor = builder.start()) {
            await().dontCatchUncaughtExceptions().until(() -> steadyRunning.get() == 1);
            assertThat(supervisor.hasGivenUp()).isFalse();
        } finally {
            logger.setFilter(null);
        }
    }

    @Test
    void aFailedWorkerRestartsAloneAfterAGrowingBackoff() {
        ManualTime jumping = ManualTime.autoAdvancing();
        List<Long> starts = new CopyOnWriteArrayList<>();
        builder.timeSource(jumping).backoff(ofSeconds(1), ofSeconds(4)).worker("steady", this::steady);
        builder.worker("flaky", () -> {
            starts.add(jumping.elapsed().toMillis());
            if (starts.size() < 6) {
                crash();
            }
            new CountDownLatch(1).await();
        });
        try (Supervisor supervisor = builder.start()) {
            await().until(() -> starts.size() == 6 && steadyStarts.get() > 0);
            long[] caps = {1000, 2000, 4000, 4000, 4000};
            for (int i = 0; i < caps.length; i++) {
                assertThat(starts.get(i + 1) - starts.get(i)).isBetween(caps[i] / 2, caps[i]);
            }
            assertThat(supervisor.restartCount()).isEqualTo(5);
            assertThat(steadyStarts).hasValue(1);
            assertThat(health.livenessProblem()).isEmpty();
        }
    }

    @Test
    void aGroupRestartsTogetherAndAWorkerThatReturnsHasFailed() throws Exception {
        Semaphore quit = new Semaphore(0);
        List<String> failures = new CopyOnWriteArrayList<>();
        builder.restartTogether().worker("steady", this::steady).worker("quitter", quit::acquire);
        builder.onFailure((worker, failure) -> {
            failures.add(worker + ": " + failure.getMessage());
            throw new AssertionError("a listener's failure stops nothing");
        });
        try (Supervisor supervisor = builder.start()) {
            await().until(() -> steadyStarts.get() == 1);
            quit.release();
            await().until(() -> !failures.isEmpty());
            time.awaitSleepers(1);
            assertThat(steadyRunning).hasValue(0);
            time.advance(ofSeconds(1));
            await().until(() -> steadyStarts.get() == 2);
            assertThat(supervisor.restartCount()).isEqualTo(1);
        }
        assertThat(steadyRunning).hasValue(0);
        assertThat(failures).singleElement().asString().startsWith("quitter: The worker returned");
    }

    @Test
    void tooManyRestartsStopEveryWorkerAndFailLiveness() {
        builder.timeSource(ManualTime.autoAdvancing()).worker("steady", this::steady);
        try (Supervisor supervisor =
                builder.worker("relay", SupervisorTest::crash).start()) {
            await().until(() -> health.livenessProblem().isPresent() && steadyRunning.get() == 0);
            assertThat(health.livenessProblem())
                    .contains("supervisor 'background' gave up: worker 'relay' failed again after 10 restarts"
                            + " within 300 s");
            assertThat(supervisor.hasGivenUp()).isTrue();
            assertThat(supervisor.restartCount()).isEqualTo(10);
        }
    }

    @Test
    void failuresSpreadWiderThanTheWindowNeverEscalate() {
        ManualTime jumping = ManualTime.autoAdvancing();
        AtomicInteger runs = new AtomicInteger();
        builder.timeSource(jumping).maxRestarts(1, ofMinutes(1)).worker("hourly", () -> {
            jumping.advance(ofMinutes(60));
            if (runs.incrementAndGet() < 5) {
                crash();
            }
            steady();
        });
        try (Supervisor supervisor = builder.start()) {
            await().until(() -> steadyStarts.get() == 1);
            assertThat(supervisor.hasGivenUp()).isFalse();
        }
    }

    @Test
    void aWorkerThatWaitsForItsBrokerIsNotAFailedWorker() {
        AtomicInteger runs = new AtomicInteger();
        builder.timeSource(ManualTime.autoAdvancing()).maxRestarts(0, ofMinutes(1));
        List<Exception> outages =
                List.of(new ConnectException(), new OverloadedException("broker"), new TimeoutException());
        builder.outage(TimeoutException.class).worker("consumer", () -> {
            int run = runs.incrementAndGet();
            if (run <= 70) {
                throw new IOException(outages.get(run % outages.size()));
            }
            steady();
        });
        try (Supervisor supervisor = builder.start()) {
            await().until(() -> steadyStarts.get() == 1);
            assertThat(supervisor.restartCount()).isEqualTo(70);
            assertThat(health.livenessProblem()).isEmpty();
        }
    }

    @Test
    void aWorkerThatWillNotStopIsNeverRunTwice() throws Exception {
        Semaphore stuck = new Semaphore(0);
        builder.restartTogether().worker("deaf", stuck::acquireUninterruptibly);
        try (Supervisor supervisor =
                builder.worker("relay", SupervisorTest::crash).start()) {
            time.awaitSleepers(1);
            time.advance(ofSeconds(10));
            await().until(() -> health.livenessProblem().isPresent());
            assertThat(health.livenessProblem().orElseThrow()).endsWith("[deaf] did not end within 10 s");
            assertThat(supervisor.restartCount()).isZero();
        } finally {
            stuck.release();
        }
    }

    @Test
    void closingDuringABackoffStartsNothingMore() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        Supervisor supervisor = builder.worker("once", runs::incrementAndGet).start();
        time.awaitSleepers(1);
        supervisor.close();
        time.advance(ofMinutes(1));
        supervisor.close();
        assertThat(runs).hasValue(1);
        assertThat(supervisor.restartCount()).isZero();
        assertThat(health.livenessProblem()).isEmpty();
    }

    @Test
    void settingsThatCannotWorkAreRefused() {
        assertThatThrownBy(builder::start).hasMessageContaining("has no worker");
        assertThatThrownBy(() -> builder.backoff(ofSeconds(1), ofMillis(1))).hasMessageContaining("longest backoff");
        assertThatThrownBy(() -> builder.worker("a", this::steady).worker("a", this::steady))
                .hasMessageContaining("Two workers are named 'a'");
    }

    @Test
    void theManualsExampleRuns() {
        BlockingQueue<String> jobs = new LinkedBlockingQueue<>(List.of("first"));
        Supervisor background = Supervisor.builder("background")
                .worker("mailer", () -> {
                    while (true) {
                        send(jobs.take());
                    }
                })
                .outage(TimeoutException.class)
                .health(health)
                .start();
        await().until(jobs::isEmpty);
        background.close();
        assertThat(background.restartCount()).isZero();
    }

    private static void send(String job) {
        assertThat(job).isEqualTo("first");
    }
}
