package dev.seawall.spring.auto.cloud;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.config.ConfigException;
import dev.seawall.internal.Logs;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spring.auto.common.Dependencies;
import org.jspecify.annotations.Nullable;

/** What the two factories of Spring Cloud CircuitBreaker share. */
final class BreakerIds {
    /** A gateway's filter chain cannot be run twice: the second time it would answer 200 with no body. */
    static final Operation<Object> ONCE = Operation.of(new CallAdapter<>(CallTrait.SINGLE_ATTEMPT) {});

    private BreakerIds() {}

    /** Returns the guard of the id, of its group, or from the defaults; or null once that has been reported. */
    static @Nullable Guard guardOf(Dependencies dependencies, String id, String group) {
        String name = dependencies.named(id);
        name = name == null ? dependencies.named(group) : name;
        name = name == null ? dependencies.namedOrDefault(id) : name;
        if (name != null) {
            return dependencies.guard(name);
        }
        dependencies
                .reportUnguarded("The circuit breaker " + Logs.quote(id)
                        + " is not under seawall.dependencies, and gets no timeout"
                        + " from seawall.defaults, so its calls have a fallback but no guard")
                .ifPresent(refusal -> {
                    throw new ConfigException(refusal);
                });
        return null;
    }

    static ConfigException notConfigurable() {
        return new ConfigException("Seawall's circuit breakers take their settings from seawall.dependencies and"
                + " seawall.defaults, or from a Consumer<SeawallConfig.Builder> bean; move this customizer's there");
    }
}
