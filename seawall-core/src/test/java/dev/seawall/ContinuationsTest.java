package dev.seawall;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.shed.LoadShedder;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is chained to an asynchronous call keeps its caller's deadline, priority and "do not repeat". */
@Tag("again")
class ContinuationsTest {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static final Operation<String> PAY =
            Operation.<String>builder().idempotent(false).build();
    private static final Executor NEW_THREAD = task -> new Thread(task).start();

    private final ManualTime time = ManualTime.create();
    private final CompletableFuture<String> reply = new CompletableFuture<>();
    private final CompletableFuture<String> seen = new CompletableFuture<>();
    private final CallContext request =
            CallContext.empty().withTimeout(ofSeconds(7), time).withPriority(Priority.HIGH);
    private final Guard guard =
            guard("inner").propagate(ContextCarrier.of(TENANT)).build();

    private Guard.Builder guard(String name) {
        return Guard.builder(name).timeout(ofSeconds(1)).timeSource(time);
    }

    @AfterEach
    void cleanUp() {
        TENANT.remove();
    }

    private static String describeContext() {
        CallContext context = CallContext.current();
        return context.priority() + " "
                + context.remaining().map(Duration::toSeconds).orElse(null) + " " + TENANT.get();
    }

    /** Every method of a future that takes a function, so that one which a later JDK adds is noticed. */
    static Stream<Method> waysToChain() {
        return Stream.of(CompletionStage.class.getMethods())
                .filter(method -> method.getParameterCount() > 0)
                .sorted(Comparator.comparing(Method::toString));
    }

    @ParameterizedTest
    @MethodSource("waysToChain")
    void everyWayToChainKeepsTheContextThoughAnotherThreadEndsTheStepBefore(Method chain) throws Exception {
        CompletableFuture<String> unguardedStep = new CompletableFuture<>();
        TENANT.set("ann");
        try (Registration attached = request.attach()) {
            CompletableFuture<String> first = guard.callAsync(() -> reply).thenCompose(value -> unguardedStep);
            chain.invoke(
                    first,
                    Stream.of(chain.getParameterTypes())
                            .map(type -> argument(chain, type))
                            .toArray());
        }
        TENANT.remove();

        reply.complete("reply");
        if (chain.getName().startsWith("exceptionally")) {
            unguardedStep.completeExceptionally(new IOException());
        } else {
            unguardedStep.complete("step");
        }

        assertThat(seen).succeedsWithin(ofSeconds(30)).isEqualTo("HIGH 7 ann");
        assertThat(describeContext()).isEqualTo("NORMAL null null");
    }

    private Object argument(Method chain, Class<?> type) {
        if (type == Executor.class) {
            return NEW_THREAD;
        }
        if (type == CompletionStage.class) {
            return chain.getName().contains("Either") ? new CompletableFuture<>() : completedFuture("other");
        }
        return java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    seen.complete(describeContext());
                    return completedFuture("next");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"a reply", "a timeout", "a cancel"})
    void aStepThatWaitsForSeveralCallsKeepsTheContext(String endedBy) {
        CompletableFuture<String> call;
        TENANT.set("ann");
        try (Registration attached = request.attach()) {
            call = guard.callAsync(() -> reply);
            CompletableFuture.allOf(call, completedFuture("other"))
                    .whenComplete((value, thrown) -> seen.complete(describeContext()));
        }
        TENANT.remove();

        time.advance(ofMillis(500));
        switch (endedBy) {
            case "a reply" -> reply.complete("reply");
            case "a timeout" -> time.advance(ofMillis(500));
            default -> call.cancel(true);
        }

        assertThat(seen).isCompletedWithValue("HIGH 6 ann");
    }

    @Test
    void aShedCallsContinuationKeepsTheContext() {
        LoadShedder shedder = LoadShedder.builder("api").timeSource(time).build();
        try (Registration attached = request.attach()) {
            shedder.callAsync(Priority.LOW, () -> reply)
                    .thenRunAsync(() -> seen.complete(describeContext()), NEW_THREAD);
        }

        reply.complete("reply");

        assertThat(seen).succeedsWithin(ofSeconds(30)).isEqualTo("HIGH 7 null");
    }

    @Test
    void aPaymentInASecondStepIsMadeOnce() {
        AtomicInteger payments = new AtomicInteger();
        CompletableFuture<String> call = guard("outer")
                .retry(Retry.attempts(3))
                .build()
                .callAsync(() -> guard.callAsync(() -> time.after(ofMillis(1)))
                        .thenCompose(looked -> guard.callAsync(PAY, () -> {
                            payments.incrementAndGet();
                            throw new IOException("500");
                        })));

        time.advanceUntilDone(call);

        assertThat(payments).hasValue(1);
    }

    @Test
    void eachRequestThatSharesAFutureKeepsItsOwnContext() {
        CompletableFuture<String> shared;
        try (Registration attached = request.attach()) {
            shared = guard.callAsync(() -> reply);
        }
        CompletableFuture<String> ofNoRequest = shared.thenApply(value -> describeContext());
        CompletableFuture<String> ofAnother;
        try (Registration attached =
                CallContext.empty().withPriority(Priority.LOW).attach()) {
            ofAnother = shared.thenApply(value -> describeContext());
        }

        reply.complete("reply");
        time.advance(ofHours(1));

        assertThat(ofNoRequest).isCompletedWithValue("HIGH 7 null");
        assertThat(ofAnother).isCompletedWithValue("LOW null null");
        assertThat(shared.thenApply(value -> describeContext()))
                .as("a cached result does not hand on a deadline that is long past")
                .isCompletedWithValue("NORMAL null null");
    }

    @Test
    void aContinuationDoesNotTakeOnTheContextOfTheThreadThatEndsTheWork() {
        CompletableFuture<String> next = guard.callAsync(() -> reply).thenApply(value -> describeContext());

        try (Registration attached = request.attach()) {
            reply.complete("reply");
        }

        assertThat(next).isCompletedWithValue("NORMAL null null");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noAttemptStartsWhileASlowContinuationHandlesTheCallersGivingUp(boolean waitsForPermit) {
        Guard limited = waitsForPermit
                ? guard("pay")
                        .bulkhead(Bulkhead.of(1).withQueue(1, ofSeconds(1)))
                        .build()
                : guard("pay")
                        .rateLimit(RateLimit.of(1, ofMillis(100)).withMaxWait(ofSeconds(1)))
                        .build();
        AtomicInteger payments = new AtomicInteger();
        limited.callAsync(() -> time.after(ofMillis(100)));
        CompletableFuture<Integer> payment = limited.callAsync(() -> completedFuture(payments.incrementAndGet()));
        payment.whenComplete((value, thrown) -> time.advance(ofMillis(200)));

        payment.cancel(true);

        assertThat(payments).hasValue(0);
        assertThat(limited.stats().calls(Outcome.CANCELLED)).isOne();
        limited.bulkhead().ifPresent(bulkhead -> assertThat(bulkhead.inUse()).isZero());
    }
}
