package dev.seawall.benchmarks.overhead;

import dev.seawall.Guard;
import dev.seawall.Replicas;
import dev.seawall.Work;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A blocking call that asks for one of three healthy replicas. */
@State(Scope.Benchmark)
public class Replicated {
    private final Guard guard = Contenders.seawall().toBuilder()
            .replicas(Replicas.of("http://10.0.0.1", "http://10.0.0.2", "http://10.0.0.3"))
            .build();
    private final Work<Object, RuntimeException> work = guard::replica;

    @Benchmark
    public Object seawall() {
        return guard.call(work);
    }
}
