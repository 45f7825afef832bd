package dev.seawall.internal.shed;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.internal.VirtualThreads;
import dev.seawall.internal.shed.AdmissionTicket.State;
import dev.seawall.spi.Admission;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Takes calls through the {@link AdmissionQueue}, and does the waiting. {@code LoadShedder} documents its methods. */
public final class ShedderEngine {
    public final AdmissionQueue queue;
    private final String name;
    private final TimeSource time;
    private final boolean watchesCores;
    private final CarrierQueue carriers = new CarrierQueue();

    public ShedderEngine(TimeSource time, ShedderSettings settings) {
        this.name = settings.name();
        this.time = time;
        this.watchesCores = time.equals(TimeSource.system()) && !settings.isFixed();
        this.queue = new AdmissionQueue(time, settings);
    }

    public <T extends @Nullable Object, X extends Exception> T call(Priority priority, Work<T, X> work) throws X {
        CallContext context = CallContext.current().withPriority(priority);
        AdmissionTicket ticket = await(Arrival.ofCall(context));
        try (Registration attached = context.attach()) {
            T value = work.call();
            ticket.succeeded();
            return value;
        } catch (InterruptedException interrupted) {
            ticket.ignore();
            Thread.currentThread().interrupt();
            throw cancelled(name, interrupted);
        } catch (Throwable thrown) {
            ticket.failed(thrown);
            throw thrown;
        }
    }

    public <T extends @Nullable Object> CompletableFuture<T> callAsync(
            Priority priority, Work<? extends CompletionStage<T>, ?> work) {
        return new AsyncCall<>(name, queue, time, CallContext.current().withPriority(priority), work).start();
    }

    public Admission admit(CallContext context, String route, int serverThreads) {
        if (!VirtualThreads.isVirtual(Thread.currentThread())) {
            return await(
                    Arrival.atServer(context, route, serverThreads, ifMeasurable(RunQueueProbe.OF_THIS_PROCESS::read)));
        }
        Admission admission = await(Arrival.atServer(context, route, 0, ifMeasurable(carriers::read)));
        carriers.onAdmitted();
        return admission;
    }

    /** The wait for a core is measured in real time, so it is left out when the shedder runs on a test's clock. */
    private long ifMeasurable(LongSupplier measure) {
        return watchesCores ? measure.getAsLong() : 0;
    }

    public CompletableFuture<Admission> admitAsync(CallContext context, String route, int serverThreads) {
        CompletableFuture<Admission> result = new CompletableFuture<>();
        Arrival arrival =
                Arrival.atServer(context, route, serverThreads, ifMeasurable(RunQueueProbe.OF_THIS_PROCESS::read));
        AsyncWait.enter(queue, time, arrival, result, ticket -> {
            if (ticket.state != State.RUNNING) {
                result.completeExceptionally(ticket.refusal(name));
            } else if (!result.complete(ticket)) {
                ticket.ignore(); // cancelled as the place was given
            }
        });
        return result;
    }

    private AdmissionTicket await(Arrival arrival) {
        Thread caller = Thread.currentThread();
        AdmissionTicket ticket = queue.enter(arrival, () -> LockSupport.unpark(caller));
        while (ticket.state == State.WAITING) {
            if (caller.isInterrupted()) {
                if (!queue.withdraw(ticket)) {
                    ticket.ignore(); // it may have been given a place just now
                }
                throw cancelled(name, null);
            } else if (time.nanoTime() >= ticket.giveUpAt) {
                queue.giveUp(ticket);
            } else {
                time.parkUntil(ticket.giveUpAt);
            }
        }
        if (ticket.state != State.RUNNING) {
            throw ticket.refusal(name);
        }
        return ticket;
    }

    static CancellationException cancelled(String name, @Nullable InterruptedException cause) {
        CancellationException cancelled = new CancellationException("A call through '" + name + "' was interrupted");
        cancelled.initCause(cause);
        return cancelled;
    }
}
