package dev.seawall.benchmarks.overhead;

import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The least that a call with a deadline, a bulkhead and counts can do, with no library around it. */
@State(Scope.Benchmark)
public class Floor {
    private final AtomicLong permits = new AtomicLong();
    private final AtomicLong slot = new AtomicLong();
    private final LongAdder calls = new LongAdder();
    private final Timer timer = Timer.builder("latency")
            .publishPercentileHistogram()
            .maximumExpectedValue(Contenders.TIMEOUT)
            .register(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT));

    /** It reads the clock, takes a permit, publishes its deadline, wins the race with the timer, gives the permit back and counts. */
    @Benchmark
    public long success() {
        long start = System.nanoTime();
        permits.incrementAndGet();
        slot.set(start);
        slot.compareAndSet(start, 0);
        permits.decrementAndGet();
        calls.increment();
        return start;
    }

    @Benchmark
    public void withHistogram() {
        long start = success();
        timer.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
    }

    /** It reads the clock, counts, and throws across one frame that is not inlined. */
    @Benchmark
    public Object refusal() {
        try {
            return refuse();
        } catch (Refused refused) {
            return refused;
        }
    }

    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private Object refuse() {
        slot.lazySet(System.nanoTime());
        calls.increment();
        throw new Refused();
    }

    private static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused() {
            super("refused", null, false, false);
        }
    }
}
