package dev.seawall.reactor;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.GuardException;
import dev.seawall.Hedge;
import dev.seawall.RateLimit;
import dev.seawall.Retry;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Real time and Reactor's own threads, on which BlockHound notes every blocking call. */
class NonBlockingThreadsTest {
    private static final List<String> BLOCKED = new CopyOnWriteArrayList<>();

    @BeforeAll
    static void installBlockHound() {
        // Noted and not thrown, since the guard would contain an error from its own callbacks.
        BlockHound.install(hound -> hound.blockingMethodCallback(method -> {
            String stack = Arrays.toString(new Throwable().getStackTrace());
            // A worker that was already idle at the installation has missed BlockHound's leave to wait for a task.
            if (!stack.contains("ThreadPoolExecutor.getTask")) {
                BLOCKED.add(method + " at " + stack);
            }
        }));
        Mono.fromRunnable(() -> LockSupport.parkNanos(1))
                .subscribeOn(Schedulers.parallel())
                .block();
        assertThat(BLOCKED).as("BlockHound is at work").isNotEmpty();
        BLOCKED.clear();
    }

    /** One that hangs, one that fails, one on time, and one that races the timeout. */
    private static Flux<Object> source(int kind, Set<Object> unaccounted) {
        Flux<Object> elements = Flux.range(0, 3).map(index -> {
            Object element = new Object();
            unaccounted.add(element);
            return element;
        });
        return switch (kind) {
            case 0 -> Flux.never();
            case 1 -> Flux.error(new IOException());
            case 2 -> elements;
            default -> elements.delaySubscription(ofMillis(2 + kind % 3));
        };
    }

    @Test
    void everyPathIsNonBlockingAndLosesNoPermitAndNoElement() {
        Bulkhead bulkhead = Bulkhead.of(8).withQueue(4, ofMillis(3));
        Guard.Builder builder = Guard.builder("busy")
                .timeout(ofMillis(20))
                .attemptTimeout(ofMillis(4))
                .bulkhead(bulkhead)
                .rateLimit(RateLimit.of(100_000, ofSeconds(1)))
                .breaker(CircuitBreaker.builder().minimumCalls(100_000).build());
        Guard retries = builder.retry(
                        Retry.attempts(2).backoff(ofMillis(1), ofMillis(1)).withoutBudget())
                .build();
        Guard hedges = builder.withoutRetry().hedge(Hedge.after(ofMillis(1))).build();
        Set<Object> unaccounted = ConcurrentHashMap.newKeySet();
        AtomicInteger seenTwice = new AtomicInteger();
        Consumer<Object> account = element -> {
            if (element.getClass() == Object.class && !unaccounted.remove(element)) {
                seenTwice.incrementAndGet();
            }
        };

        Flux.range(0, 3000)
                .flatMap(
                        i -> {
                            GuardOperator<Object> plain = GuardOperator.of(i % 2 == 0 ? retries : hedges);
                            GuardOperator<Object> guarded =
                                    i % 3 == 0 ? plain.withFallback(failure -> source(2, unaccounted)) : plain;
                            Flux<Object> source = source(i % 7, unaccounted);
                            return (i % 5 < 2
                                            ? source.take(1)
                                                    .next()
                                                    .transform(guarded)
                                                    .flux()
                                            : source.transform(guarded))
                                    .doOnDiscard(Object.class, account)
                                    .doOnNext(account)
                                    .ignoreElements()
                                    .onErrorComplete(
                                            error -> error instanceof GuardException || error instanceof IOException)
                                    .take(ofMillis(i % 11 < 3 ? 1 + i % 11 : 60_000))
                                    .subscribeOn(Schedulers.parallel());
                        },
                        16)
                .blockLast(ofMinutes(2));

        await().untilAsserted(() -> {
            assertThat(retries.stats().calls() + hedges.stats().calls()).isGreaterThan(2000);
            assertThat(bulkhead.inUse() + bulkhead.queued()).isZero();
            assertThat(retries.stats().abandoned() + hedges.stats().abandoned()).isZero();
            assertThat(unaccounted).isEmpty();
        });
        assertThat(seenTwice).hasValue(0);
        assertThat(BLOCKED).isEmpty();
    }
}
