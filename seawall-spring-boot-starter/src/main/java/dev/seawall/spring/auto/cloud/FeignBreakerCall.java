package dev.seawall.spring.auto.cloud;

import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A Feign call inside Spring Cloud's circuit breaker. Its request joins that call, whose guard may then repeat it, since the
 * request says itself whether that is safe.
 */
final class FeignBreakerCall extends CallAdapter<Object> {
    private static final ThreadLocal<@Nullable FeignBreakerCall> RUNNING = new ThreadLocal<>();

    private final String dependency;
    private volatile boolean requestIsGuarded;

    FeignBreakerCall(String dependency) {
        super(CallTrait.REPEATABLE);
        this.dependency = dependency;
    }

    /** Returns the dependency of the call around this request, which the caller then has to guard it with. */
    static @Nullable String join() {
        FeignBreakerCall call = RUNNING.get();
        if (call == null) {
            return null;
        }
        call.requestIsGuarded = true;
        return call.dependency;
    }

    <T> T attempt(Supplier<T> work) {
        FeignBreakerCall around = RUNNING.get();
        RUNNING.set(this);
        try {
            return work.get();
        } finally {
            RUNNING.set(around);
        }
    }

    /** A request that Seawall has not seen could be a payment. */
    @Override
    public boolean canRepeatNow() {
        return requestIsGuarded;
    }
}
