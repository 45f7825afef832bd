package dev.seawall.benchmarks.overhead;

import dev.seawall.Guard;
import dev.seawall.kotlin.GuardsKt;
import io.github.resilience4j.kotlin.bulkhead.BulkheadKt;
import io.github.resilience4j.kotlin.circuitbreaker.CircuitBreakerKt;
import io.github.resilience4j.kotlin.retry.RetryKt;
import io.github.resilience4j.kotlin.timelimiter.TimeLimiterKt;
import io.github.resilience4j.timelimiter.TimeLimiter;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.jvm.functions.Function1;
import kotlinx.coroutines.BuildersKt;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A Kotlin {@code suspend} function that returns at once, through five stages, in a {@code runBlocking} of its own. */
@State(Scope.Benchmark)
public class Suspending {
    private final Guard guard = Contenders.seawall();
    private final Function1<Continuation<? super String>, Object> work = next -> "ok";
    private final Resilience4jStages stages = new Resilience4jStages();
    private final Function1<Continuation<? super String>, Object> five = TimeLimiterKt.<String>decorateSuspendFunction(
            TimeLimiter.of(Contenders.TIMEOUT),
            BulkheadKt.<String>decorateSuspendFunction(
                    stages.bulkhead,
                    RetryKt.<String>decorateSuspendFunction(
                            stages.retry,
                            CircuitBreakerKt.<String>decorateSuspendFunction(
                                    stages.breaker,
                                    TimeLimiterKt.<String>decorateSuspendFunction(
                                            TimeLimiter.of(Contenders.ATTEMPT_TIMEOUT), work)))));

    @Benchmark
    public String seawall() throws InterruptedException {
        return BuildersKt.<String>runBlocking(
                EmptyCoroutineContext.INSTANCE,
                (scope, next) -> GuardsKt.<String>callSuspending(guard, null, null, work, next));
    }

    @Benchmark
    public String resilience4j() throws InterruptedException {
        return BuildersKt.<String>runBlocking(EmptyCoroutineContext.INSTANCE, (scope, next) -> five.invoke(next));
    }
}
