package dev.seawall.spi;

import dev.seawall.internal.call.CallbackAdapter;
import org.jspecify.annotations.Nullable;

/** Applies an operation on items to attempts whose results are streams. An interceptor may still give it a bare item. */
@SuppressWarnings("NullAway") // the operation's result type is nullable
final class StreamAdapter extends CallbackAdapter<@Nullable Object> {
    private final CallAdapter<@Nullable Object> operation;

    StreamAdapter(CallAdapter<@Nullable Object> operation) {
        super(operation.allTraits());
        this.operation = operation;
    }

    @Override
    public Verdict judgeResult(@Nullable Object result) {
        if (result instanceof StreamAttempt<?> stream) {
            return stream.hasItem() ? operation.judgeResult(stream.firstItem()) : Verdict.SUCCESS;
        }
        return operation.judgeResult(result);
    }

    @Override
    public Verdict judgeException(Exception thrown) {
        return operation.judgeException(thrown);
    }

    @Override
    public @Nullable String route() {
        return operation.route();
    }

    @Override
    public int cost() {
        return operation.cost();
    }

    @Override
    public boolean canRepeatNow() {
        return operation.canRepeatNow();
    }

    @Override
    public boolean discard(@Nullable Object result) throws Exception {
        if (result instanceof StreamAttempt<?> stream) {
            stream.cancel();
            return true;
        }
        return operation.discard(result);
    }

    @Override
    public Lease.Terms leaseTerms(@Nullable Object result) {
        return result instanceof StreamAttempt<?> stream ? stream.leaseTerms() : Lease.Terms.NONE;
    }

    @Override
    public void hold(@Nullable Object result, Lease lease) {
        ((StreamAttempt<?>) result).hold(lease);
    }
}
