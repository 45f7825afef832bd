package dev.seawall.internal.shed;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.CarriedContext;
import dev.seawall.internal.ContextualFuture;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.shed.AdmissionTicket.State;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Takes one asynchronous call through the queue. */
final class AsyncCall<T extends @Nullable Object> {
    /** A stage that never completes must not keep its place for ever. No caller still waits after these times. */
    private static final long GRACE_AFTER_DEADLINE = Duration.ofMinutes(1).toNanos();

    private static final long LONGEST_WITHOUT_DEADLINE = Duration.ofMinutes(10).toNanos();

    private final String name;
    private final AdmissionQueue queue;
    private final TimeSource time;
    private final CallContext context;
    private final Work<? extends CompletionStage<T>, ?> work;
    private final CarriedContext caller = new CarriedContext(CallContext.current(), List.of(), Daemons::report);
    private final CompletableFuture<T> result = new ContextualFuture<>(caller);

    AsyncCall(
            String name,
            AdmissionQueue queue,
            TimeSource time,
            CallContext context,
            Work<? extends CompletionStage<T>, ?> work) {
        this.name = name;
        this.queue = queue;
        this.time = time;
        this.context = context;
        this.work = work;
    }

    CompletableFuture<T> start() {
        AsyncWait.enter(queue, time, Arrival.ofCall(context), result, this::proceed);
        return result;
    }

    private void proceed(AdmissionTicket ticket) {
        if (ticket.state != State.RUNNING) {
            caller.run(() -> result.completeExceptionally(ticket.refusal(name)));
            return;
        }
        if (result.isDone()) {
            ticket.ignore(); // cancelled as the place was given
            return;
        }
        long reclaimAt = ticket.deadline == Nanos.NEVER
                ? Nanos.plus(ticket.start, LONGEST_WITHOUT_DEADLINE)
                : Nanos.plus(ticket.deadline, GRACE_AFTER_DEADLINE);
        Registration reclaim = time.runAt(reclaimAt, ticket::ignore);
        CompletionStage<T> stage;
        try (Registration attached = context.attach()) {
            stage = Objects.requireNonNull(work.call(), "The work returned null instead of a stage");
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            stage = CompletableFuture.failedFuture(ShedderEngine.cancelled(name, interrupted));
        } catch (Throwable thrown) {
            stage = CompletableFuture.failedFuture(thrown);
        }
        stage.whenComplete((value, failure) -> {
            reclaim.close();
            if (failure == null) {
                ticket.succeeded();
                caller.run(() -> result.complete(value));
            } else {
                Throwable wrapped = failure instanceof CompletionException ? failure.getCause() : null;
                Throwable cause = wrapped == null ? failure : wrapped;
                ticket.failed(cause);
                caller.run(() -> result.completeExceptionally(cause));
            }
        });
    }
}
