package dev.seawall.spring.auto.method;

import dev.seawall.Guard;
import dev.seawall.Operation;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A template's send that blocks until the client has queued it, and then returns a future. The guard covers the blocking
 * part. The future only gets a timeout, since a healthy producer has far more records under way than a bulkhead allows.
 */
@SuppressWarnings("NullAway") // results are null where the method's are
final class QueuedSend implements ResultKind {
    private volatile @Nullable Guard timeoutAlone;

    @Override
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
    public Object guard(
            Guard guard,
            Operation<Object> operation,
            Supplier<Object> attempt,
            @Nullable Function<Exception, Object> fallback) {
        CompletableFuture<Object> sent = (CompletableFuture<Object>) guard.call(operation, attempt::get);
        if (sent == null || sent.isDone()) {
            return sent;
        }
        Guard timer = timeoutAlone;
        if (timer == null || !timer.timeout().equals(guard.timeout())) {
            timer = Guard.builder(guard.name())
                    .timeout(guard.timeout())
                    .timeSource(guard.timeSource())
                    .build();
            timeoutAlone = timer;
        }
        return timer.callAsync(operation, () -> sent);
    }

    @Override
    public Object recover(Supplier<Object> call, Function<Throwable, Object> instead) {
        return STAGE.recover(call, instead);
    }
}
