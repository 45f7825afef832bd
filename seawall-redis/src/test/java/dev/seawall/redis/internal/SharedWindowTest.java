package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import dev.seawall.test.ManualTime;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a call does while an answer is out, on manual time. */
class SharedWindowTest implements ScriptSender {
    private static final RateWindow.Settings LIMIT = new RateWindow.Settings(8, SECONDS.toNanos(10), 0);

    private final ManualTime time = ManualTime.create();
    private final Deque<CompletableFuture<List<Object>>> requests = new ArrayDeque<>();
    private final SharedWindow window =
            new SharedWindow("k", null, LIMIT, this, () -> new Share(4, 0, 250_000, 0, 0), time);
    private boolean late;
    private boolean inUse = true;

    private long reserve(long waited) {
        return window.reserve(LIMIT, 1, waited, Nanos.NEVER);
    }

    @Test
    void callsShareOneRequest_andItsAnswerDecidesThem() {
        assertThat(List.of(reserve(0), reserve(0))).containsOnly(SharedQuota.UNDECIDED);
        assertThat(requests).hasSize(1);

        requests.remove().complete(List.of(1L, 5_000_000L, 0L, 7L, 0L, 1L));

        assertThat(List.of(reserve(1), reserve(1))).containsExactly(0L, SharedQuota.REFUSED);
    }

    @Test
    void onceAnAnswerIsLateNoCallWaits_andTheShareDecides() {
        assertThat(reserve(0)).isEqualTo(SharedQuota.UNDECIDED);

        time.advance(Duration.ofNanos(SharedWindow.PATIENCE));

        assertThat(List.of(reserve(SharedWindow.PATIENCE), reserve(0), reserve(0)))
                .containsExactly(0L, 0L, SharedQuota.REFUSED);
        assertThat(requests).hasSize(1);
    }

    @Test
    void anOutageDoesNotReopenALimitThatOthersHaveUsedUp() {
        reserve(0);
        requests.remove().complete(List.of(1L, 9_000_000L, 0L));
        inUse = false;
        assertThat(reserve(0)).isEqualTo(SharedQuota.REFUSED);

        time.advance(Duration.ofSeconds(10));

        assertThat(List.of(reserve(0), reserve(0), reserve(0))).containsExactly(0L, 0L, SharedQuota.REFUSED);
    }

    @Test
    void aNewcomerHasSomeShare() {
        assertThat(new Share(2, 1, 0, 0, 0).of(1000, null)).isEqualTo(100);
    }

    @Test
    void aCallWithNoTimeToWaitIsDecidedAtOnce() {
        assertThat(window.reserve(LIMIT, 1, 0, 1000)).isZero();
    }

    @Test
    void evenSharesAddUpToTheLimitForEveryKey() {
        for (int instances = 1; instances < 12; instances++) {
            int count = instances;
            for (String key : List.of("a", "b", "polygenelubricants")) {
                assertThat(IntStream.range(0, count)
                                .map(rank -> new Share(count, rank, 0, 0, 0).of(7, key))
                                .sum())
                        .isEqualTo(7);
            }
        }
    }

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public boolean isInUse() {
        return inUse;
    }

    @Override
    public boolean isLate() {
        return late;
    }

    @Override
    public void markLate() {
        late = true;
    }

    @Override
    public int generation() {
        return 1;
    }

    @Override
    public CompletionStage<List<Object>> send(Script script, List<String> keys, List<String> arguments) {
        requests.add(new CompletableFuture<>());
        return requests.getLast();
    }
}
