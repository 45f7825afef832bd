package dev.seawall.internal.shed;

import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.shed.AdmissionTicket.State;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Waits for a place without a thread. */
final class AsyncWait {
    private AsyncWait() {}

    /** Passes the ticket on once it has stopped waiting, unless {@code result} has been completed first. */
    @SuppressWarnings("FutureReturnValueIgnored") // none of these continuations throws
    static void enter(
            AdmissionQueue queue,
            TimeSource time,
            Arrival arrival,
            CompletableFuture<?> result,
            Consumer<AdmissionTicket> proceed) {
        CompletableFuture<@Nullable Void> waitIsOver = new CompletableFuture<>();
        AdmissionTicket ticket = queue.enter(arrival, () -> waitIsOver.complete(null));
        if (!ticket.queued) {
            proceed.accept(ticket);
            return;
        }
        Registration timer = time.runAt(ticket.giveUpAt, () -> queue.giveUp(ticket));
        waitIsOver.thenRun(() -> {
            timer.close();
            // The thread that freed the place belongs to another call, so this one goes on elsewhere.
            time.execute(() -> proceed.accept(ticket));
        });
        result.whenComplete((value, failure) -> {
            if (ticket.state == State.WAITING && queue.withdraw(ticket)) {
                timer.close();
            }
        });
    }
}
