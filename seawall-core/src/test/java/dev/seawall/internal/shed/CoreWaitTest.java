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
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class CoreWaitTest {
    private static final double ALLOWED_WAIT = 1e9;
    private static final long MILLI = 1_000_000;

    private final CoreShortage shortage = new CoreShortage();

    private boolean refuses(Priority priority, long waitMillis, boolean lasting, long atMillis) {
        return shortage.refuses(priority, ALLOWED_WAIT, new CoreWait(waitMillis * MILLI, lasting), atMillis * MILLI);
    }

    @Test
    void onlyALongAndLastingWaitStartsAShortage_whichThenGoesByPriority() {
        assertThat(refuses(NORMAL, 500, true, 0)).isFalse();
        assertThat(refuses(NORMAL, 5000, false, 1)).isFalse();
        assertThat(refuses(NORMAL, 700, true, 2)).isTrue();
        assertThat(refuses(CRITICAL, 700, true, 3)).isFalse();
        assertThat(refuses(NORMAL, 400, false, 4)).isTrue();
        assertThat(refuses(NORMAL, 200, false, 5)).isFalse();
    }

    @Test
    void aFewLongWaitsDoNotKeepAShortageAlive() {
        assertThat(refuses(NORMAL, 700, true, 0)).isTrue();
        List<Integer> refusedAt = IntStream.range(1, 5000)
                .filter(at -> refuses(NORMAL, at % 20 == 0 ? 400 : 0, true, at))
                .boxed()
                .toList();
        assertThat(refusedAt).isNotEmpty().allMatch(at -> at < 1000);
    }

    @Test
    void routesThatAreSlowWhileWorkWaitsForACoreShareALimit() {
        ManualTime time = ManualTime.create();
        AdmissionQueue queue =
                new AdmissionQueue(time, new ShedderSettings("api", 1, 10_000, 1000, ShedderSettings.AUTOMATIC));
        Function<CoreWait, AdmissionTicket> enter = wait -> queue.enter(
                Arrival.atServer(CallContext.detached().withTimeout(ofSeconds(1), time), "render", 0, wait), () -> {});
        for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
            assertThat(enter.apply(CoreWait.NONE).queued).isFalse();
        }
        time.advance(ofMillis(400));
        assertThat(enter.apply(CoreWait.NONE).queued)
                .as("slow, with cores to spare")
                .isFalse();
        assertThat(enter.apply(new CoreWait(200 * MILLI, true)).queued).isTrue();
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
            await().pollInterval(ofMillis(5))
                    .until(() -> RunQueueProbe.OF_THIS_PROCESS.read().nanos() > 3 * MILLI);
        } finally {
            done.set(true);
        }
    }

    @Test
    @Tag("again")
    @EnabledForJreRange(minVersion = 21)
    void virtualThreadsThatWaitForACarrierAreSeen() throws Exception {
        CarrierQueue carriers = new CarrierQueue();
        AtomicBoolean allStarted = new AtomicBoolean();
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        List<Future<CoreWait>> waits = Stream.generate(() -> virtual.submit(() -> {
                    spinUntil(allStarted);
                    CoreWait wait = carriers.read();
                    carriers.onAdmitted();
                    return wait;
                }))
                .limit(100L * Runtime.getRuntime().availableProcessors())
                .toList();
        allStarted.set(true);
        List<CoreWait> seen = new ArrayList<>();
        for (Future<CoreWait> wait : waits) {
            seen.add(wait.get());
        }
        assertThat(seen).anyMatch(wait -> wait.lasting() && wait.nanos() > 0);
        assertThat(virtual.submit(carriers::read).get().lasting()).isFalse();
        virtual.shutdown();
    }
}
