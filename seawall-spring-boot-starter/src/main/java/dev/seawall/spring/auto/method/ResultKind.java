package dev.seawall.spring.auto.method;

import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Work;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How a guard follows a method's work, which depends on what the method returns. */
@SuppressWarnings("NullAway") // results are null where the method's are
interface ResultKind {
    /** Both functions return what the method does, and throw its checked exceptions undeclared. */
    @Nullable
    Object guard(
            Guard guard,
            Operation<Object> operation,
            Supplier<Object> attempt,
            @Nullable Function<Exception, Object> fallback);

    /** Returns the call's result, with {@code instead}'s in place of a failure. */
    @Nullable
    Object recover(Supplier<Object> call, Function<Throwable, Object> instead);

    ResultKind BLOCKING = new ResultKind() {
        @Override
        public Object guard(
                Guard guard,
                Operation<Object> operation,
                Supplier<Object> attempt,
                Function<Exception, Object> fallback) {
            return fallback == null
                    ? guard.call(operation, attempt::get)
                    : guard.call(operation, attempt::get, fallback::apply);
        }

        @Override
        public Object recover(Supplier<Object> call, Function<Throwable, Object> instead) {
            try {
                return call.get();
            } catch (RuntimeException failure) {
                return instead.apply(failure);
            }
        }
    };

    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
    ResultKind STAGE = new ResultKind() {
        @Override
        public Object guard(
                Guard guard,
                Operation<Object> operation,
                Supplier<Object> attempt,
                Function<Exception, Object> fallback) {
            Work<CompletionStage<Object>, RuntimeException> stage = () -> (CompletionStage<Object>) attempt.get();
            return fallback == null
                    ? guard.callAsync(operation, stage)
                    : guard.callAsyncWithAsyncFallback(
                            operation, stage, failure -> (CompletionStage<Object>) fallback.apply(failure));
        }

        @Override
        public Object recover(Supplier<Object> call, Function<Throwable, Object> instead) {
            CompletableFuture<Object> first = ((CompletionStage<Object>) call.get()).toCompletableFuture();
            CompletableFuture<Object> result =
                    first.exceptionallyCompose(failure -> (CompletionStage<Object>) instead.apply(failure));
            result.whenComplete((value, failure) -> first.cancel(true));
            return result;
        }
    };
}
