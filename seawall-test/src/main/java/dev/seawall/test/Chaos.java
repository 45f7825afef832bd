package dev.seawall.test;

import static java.util.Objects.requireNonNull;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.AttemptInterceptor;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Require;
import dev.seawall.internal.Waits;
import dev.seawall.internal.access.CoreAccess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Injects faults into a share of a guard's attempts, innermost, so that every stage treats them as real. The same seed
 * and the same order of attempts give the same faults. It is immutable.
 *
 * <pre>{@code
 * try (var chaos = Chaos.seeded(1).latency(0.1, ofSeconds(5)).exception(0.05, IOException::new).injectInto(pricing)) {
 *     ...
 * }
 * }</pre>
 */
public final class Chaos {
    private record Delay(double share, long nanos) {}

    private record Replacement(double share, Callable<?> outcome) {}

    private final long seed;
    private final Delay delay;
    private final List<Replacement> replacements;

    private Chaos(long seed, Delay delay, List<Replacement> replacements) {
        this.seed = seed;
        this.delay = delay;
        this.replacements = replacements;
    }

    /** Starts from no faults. */
    public static Chaos seeded(long seed) {
        return new Chaos(seed, new Delay(0, 0), List.of());
    }

    /** Returns a chaos that also delays this share of attempts, on the guard's clock, whatever else happens to them. */
    public Chaos latency(double share, Duration latency) {
        Delay next = new Delay(Require.share(share, "The share to delay"), Require.positive(latency, "The latency"));
        return new Chaos(seed, next, replacements);
    }

    /** Returns a chaos where this share of attempts throws in place of the work. Give what the work could throw. */
    public Chaos exception(double share, Supplier<? extends Exception> exception) {
        requireNonNull(exception, "exception");
        return replacing(share, () -> {
            throw exception.get();
        });
    }

    /**
     * Returns a chaos where this share of attempts returns a result in place of the work. It must have the type of the
     * work's result, so it suits your own callbacks and not an adapter's; put a {@link FaultProxy} before those.
     */
    public Chaos result(double share, Supplier<?> result) {
        return replacing(share, requireNonNull(result, "result")::get);
    }

    private Chaos replacing(double share, Callable<?> outcome) {
        List<Replacement> more = new ArrayList<>(replacements);
        more.add(new Replacement(Require.share(share, "The share of attempts"), outcome));
        double total = more.stream().mapToDouble(Replacement::share).sum();
        if (total > 1 + 1e-9) {
            throw new IllegalArgumentException(
                    "The shares of exceptions and results add up to " + total + "; keep them to 1 in all");
        }
        return new Chaos(seed, delay, List.copyOf(more));
    }

    /** Injects into the guard's calls, in place of any other chaos, until the result is closed. */
    public Registration injectInto(Guard guard) {
        return CoreAccess.get().intercept(guard, new Injector(guard.timeSource()));
    }

    private final class Injector implements AttemptInterceptor {
        private final Random random = new Random(seed);
        private final TimeSource time;

        Injector(TimeSource time) {
            this.time = time;
        }

        private long drawDelay() {
            return random.nextDouble() < delay.share() ? delay.nanos() : 0;
        }

        private @Nullable Callable<?> drawReplacement() {
            double draw = random.nextDouble();
            for (Replacement replacement : replacements) {
                draw -= replacement.share();
                if (draw < 0) {
                    return replacement.outcome();
                }
            }
            return null;
        }

        @Override
        public @Nullable Object call(Callable<?> work) throws Exception {
            long delay = drawDelay();
            Callable<?> replacement = drawReplacement();
            if (delay > 0) {
                Waits.sleep(time, delay);
            }
            return (replacement == null ? work : replacement).call();
        }

        @Override
        public CompletionStage<?> callAsync(Callable<? extends CompletionStage<?>> work) {
            long wait = drawDelay();
            Callable<?> replacement = drawReplacement();
            CallContext context = CallContext.current();
            CompletableFuture<CallContext> waited = new CompletableFuture<>();
            if (wait == 0) {
                waited.complete(context);
            } else {
                Attempt.current()
                        .onCancel(time.runAt(Nanos.plus(time.nanoTime(), wait), () -> waited.complete(context)));
                Attempt.current().onCancel(() -> waited.cancel(false));
            }
            return waited.thenCompose(ofAttempt -> {
                try (Registration attached = ofAttempt.attach()) {
                    return replacement == null
                            ? work.call().<Object>thenApply(result -> result)
                            : CompletableFuture.<Object>completedFuture(replacement.call());
                } catch (Exception thrown) {
                    return CompletableFuture.failedFuture(thrown);
                }
            });
        }
    }
}
