package dev.seawall.internal.shed;

import static dev.seawall.Priority.CRITICAL;
import static dev.seawall.Priority.NORMAL;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.test.ManualTime;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class CoreWaitTest {
    private static final long MILLI = 1_000_000;

    private final ManualTime time = ManualTime.create();
    private final AdmissionQueue queue =
            new AdmissionQueue(time, new ShedderSettings("api", 1, 10_000, 1000, ShedderSettings.AUTOMATIC));

    /** Each priority has a route of its own, with a deadline of a second. */
    private boolean refuses(Priority priority, long waitMillis) {
        CallContext context = CallContext.empty().withPriority(priority).withTimeout(ofSeconds(1), time);
        AdmissionTicket ticket =
                queue.enter(Arrival.atServer(context, priority.name(), 0, waitMillis * MILLI), () -> {});
        ticket.succeeded();
        return ticket.state == AdmissionTicket.State.SHED;
    }

    @Test
    void aWaitIsRefusedOnlyWhenItLeavesNoTime_andCriticalRequestsLast() {
        assertThat(refuses(NORMAL, 800)).isFalse();
        assertThat(refuses(NORMAL, 900)).isTrue();
        assertThat(refuses(NORMAL, 800)).isFalse();
        assertThat(refuses(CRITICAL, 900)).isFalse();
        assertThat(queue.lastReason().orElseThrow()).contains("work waits 900 ms for a core");
    }

    @Test
    void aShortageThatLastsIsWorkedOffUntilTheWaitIsShort_andThenItIsForgotten() {
        for (int i = 0; i < 12; i++) {
            assertThat(refuses(NORMAL, 900)).isTrue();
            time.advance(ofMillis(100));
        }
        assertThat(refuses(NORMAL, 200)).isTrue();
        assertThat(refuses(NORMAL, 150)).isFalse();
        assertThat(refuses(CRITICAL, 900)).isFalse();
        time.advance(ofSeconds(1));
        assertThat(refuses(NORMAL, 800)).isFalse();
    }

    @Test
    void onceARequestHasBeenRefusedLesserOnesMakeRoomForItsKind() {
        assertThat(refuses(CRITICAL, 1100)).isTrue();
        for (int i = 0; i < 30; i++) {
            assertThat(refuses(NORMAL, 200)).isTrue();
            assertThat(refuses(CRITICAL, 900)).isFalse();
            time.advance(ofMillis(100));
        }
        time.advance(ofSeconds(1));
        assertThat(refuses(NORMAL, 800)).isFalse();
    }

    private static void spinUntil(AtomicBoolean done) {
        while (!done.get()) {
            Thread.onSpinWait();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theProbeSeesThreadsThatWaitForCores() {
        AtomicBoolean done = new AtomicBoolean();
        try {
            IntStream.range(0, 6 * Runtime.getRuntime().availableProcessors())
                    .forEach(i -> new Thread(() -> spinUntil(done)).start());
            await().pollInterval(ofMillis(5)).until(() -> RunQueueProbe.OF_THIS_PROCESS.read() > 3 * MILLI);
        } finally {
            done.set(true);
        }
    }

    /** With no scheduler to find, a read is only the search. */
    @Test
    @EnabledForJreRange(maxVersion = 20)
    void theSearchForTheSchedulerNeedsNoLock() {
        CarrierQueue carriers = new CarrierQueue();
        synchronized (carriers) {
            assertThat(CompletableFuture.supplyAsync(carriers::read))
                    .succeedsWithin(ofSeconds(10))
                    .isEqualTo(0L);
        }
    }

    @Test
    @Tag("again")
    @EnabledForJreRange(minVersion = 21)
    void virtualThreadsThatWaitForACarrierAreSeen() throws Exception {
        CarrierQueue carriers = new CarrierQueue();
        Callable<Long> request = () -> {
            long wait = carriers.read();
            carriers.onAdmitted();
            return wait;
        };
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        assertThat(virtual.submit(request).get()).isZero();

        // These hold every carrier and never yield, so the queue stands still however this thread is scheduled.
        AtomicBoolean done = new AtomicBoolean();
        try {
            for (int i = 0; i < 100 * Runtime.getRuntime().availableProcessors(); i++) {
                virtual.execute(() -> spinUntil(done));
            }
            for (int i = 0; i < 10; i++) {
                request.call();
            }
            assertThat(request.call()).isPositive();
        } finally {
            done.set(true);
        }

        // The idle time before a burst is no wait, though the last request and the next both find others queued.
        Thread.sleep(1000);
        long start = System.nanoTime();
        for (Future<Long> wait : virtual.invokeAll(Collections.nCopies(200, request))) {
            assertThat(wait.get()).isLessThan(System.nanoTime() - start + 500 * MILLI);
        }
        virtual.shutdown();
    }
}
