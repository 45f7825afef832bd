package dev.seawall.spi.server;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.OverloadedException;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.driver.ThreadState;
import dev.seawall.internal.timeout.RequestWatch;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.Admission;
import dev.seawall.spi.WorkScope;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request at a server. Admit it once, and {@link #finish()} it on every path, whether or not it was admitted. */
public final class IncomingRequest {
    private static final int CLIENT_HAS_GONE = 499;

    private final LoadShedder shedder;
    private final @Nullable Health health;
    private final String route;
    private final WorkScope scope;
    private final CallContext context;
    private final ContextState state;
    private volatile Registration inFlight = Registrations.NONE;
    private volatile @Nullable Admission place;
    private volatile boolean timedOut;
    private volatile boolean wasCut;
    private volatile boolean finished;

    IncomingRequest(LoadShedder shedder, @Nullable Health health, String route, CallContext limits, WorkScope scope) {
        this.shedder = shedder;
        this.health = health;
        this.route = route;
        this.scope = scope;
        try (Registration outer = limits.withRoute(route).attach();
                Registration inner = scope.attach()) {
            this.context = CallContext.current();
            this.state = ThreadState.current().context();
        }
    }

    /** Returns the context to attach while the handler runs. */
    public CallContext context() {
        return context;
    }

    /** Returns the scope of the handler's work. */
    public WorkScope scope() {
        return scope;
    }

    /** Waits for a place, and throws, as {@link LoadShedder#admit} does. A process that has drained sheds every request. */
    public void admit(int serverThreads) {
        if (!beginWork()) {
            throw new OverloadedException(shedder.name());
        }
        place = shedder.admit(context, route, serverThreads);
    }

    /** Like {@link #admit}, without blocking: a refusal arrives through the future. Cancelling it withdraws the request. */
    @SuppressWarnings("FutureReturnValueIgnored") // neither continuation throws
    public CompletableFuture<@Nullable Void> admitAsync(int serverThreads) {
        if (!beginWork()) {
            return CompletableFuture.failedFuture(new OverloadedException(shedder.name()));
        }
        CompletableFuture<@Nullable Void> admitted = new CompletableFuture<>();
        CompletableFuture<Admission> asked = shedder.admitAsync(context, route, serverThreads);
        admitted.whenComplete((done, failure) -> asked.cancel(false));
        asked.whenComplete((given, refusal) -> {
            if (refusal != null) {
                admitted.completeExceptionally(refusal);
                return;
            }
            place = given;
            if (finished) { // the client went just as the place was given
                given.ignore();
            }
            admitted.complete(null);
        });
        return admitted;
    }

    private boolean beginWork() {
        Registration begun =
                health == null ? Registrations.NONE : health.tryBeginWork().orElse(null);
        if (begun != null) {
            inFlight = begun;
        }
        return begun != null;
    }

    /**
     * Watches the calling thread until it closes the result. If it waits past the deadline outside any guard, that is logged,
     * and under the agent the wait is ended.
     */
    public Registration watchThread() {
        return !state.hasDeadline()
                ? Registrations.NONE
                : ThreadState.current()
                        .requestWatch()
                        .begin(
                                new RequestWatch.Request() {
                                    @Override
                                    public boolean hasDeadline() {
                                        return state.hasDeadline();
                                    }

                                    @Override
                                    public void onCut() {
                                        wasCut = true;
                                        timedOut = true;
                                        scope.forbidRepeats(); // nobody knows what the call was, or whether it took
                                        // effect
                                    }
                                },
                                state.remainingNanos());
    }

    /** Call it on the handler's thread before writing to the client, which an interrupt that has ended a wait would break. */
    public void beforeOutput() {
        if (wasCut) {
            ThreadState.current().requestWatch().takeInterruptBack();
        }
    }

    /** Says that the admitted request goes on, but has given the server's thread back. */
    public void leftThread() {
        requireNonNull(place).leftThread();
    }

    /**
     * Says that the first byte of a successful response is going out. What follows is no sign of load, and the request gives
     * its place up once it has {@linkplain #leftThread() left its thread}.
     */
    public void responseBegan() {
        requireNonNull(place).responseBegan();
    }

    /** Frees the handler's later calls from the request's deadline, which in HTTP bounds only the time to the first byte. */
    public void endDeadline() {
        state.endDeadline();
    }

    /** Returns whether a response with this HTTP status must tell the caller not to retry. */
    public boolean forbidsRetry(int status) {
        return status >= 400 && !scope.mayRepeat();
    }

    /** Notes what the handler has thrown. Returns the answer to give for it, or null if that is left to the server. */
    public @Nullable Refusal onThrown(Throwable thrown) {
        if (Causes.find(thrown, CallTimeoutException.class) != null) {
            onTimeout();
        }
        return wasCut ? Refusal.OUT_OF_TIME : Refusal.ofHandler(thrown);
    }

    /** Notes that the request has run out of time, whatever its status will be. */
    public void onTimeout() {
        timedOut = true;
    }

    /** Gives the place back, and tells the shedder how the request went by its HTTP status. Later calls do nothing. */
    public void releasePlace(int status) {
        Admission held = place;
        if (held == null) {
            return;
        }
        if (timedOut || status == 504 || (status >= CLIENT_HAS_GONE && context.isExpired())) {
            held.timedOut();
        } else if (status == CLIENT_HAS_GONE) {
            held.ignore();
        } else {
            held.succeeded(); // a 404 or a 500 has held whatever it waited for, just as a 200 has
        }
    }

    /** Lets a drain go on. A place that is still held is given back as that of a cancelled request. Later calls do nothing. */
    public void finish() {
        finished = true;
        try (Registration work = inFlight) {
            releasePlace(CLIENT_HAS_GONE);
        }
    }
}
