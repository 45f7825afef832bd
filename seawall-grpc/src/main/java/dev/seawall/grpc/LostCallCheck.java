package dev.seawall.grpc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import io.grpc.Context;
import java.util.concurrent.TimeUnit;

/**
 * Gives back what a served call holds if its end is never reported. gRPC reports that through the server's executor, and
 * drops whatever a full executor rejects. The call's stream still shows it, by never being ready again.
 */
final class LostCallCheck {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A call whose stream takes nothing for this many checks in a row, with no callback running, puts no load on the server. */
    private static final int CHECKS_UNTIL_IDLE = 2;

    /** If its first event was rejected, a stream stays open for good. But the event may also be in the executor's queue. */
    private static final int CHECKS_UNTIL_FIRST_EVENT_IS_LOST = 6;

    /** A response that has begun may only be held up by a slow reader, so a drain waits for it this much longer. */
    private static final int CHECKS_UNTIL_RESPONSE_IS_LOST = 20;

    /** After a minute a call is a long-lived stream, or has a handler that will never answer. */
    private static final int CHECKS_WITH_A_PLACE = 120;

    private final AdmittedCall<?, ?> call;
    private final TimeSource time = TimeSource.system();
    private final Context context = Context.current();

    @GuardedBy("this")
    private int callbacksRunning;

    @GuardedBy("this")
    private int checks;

    @GuardedBy("this")
    private int idleChecks;

    @GuardedBy("this")
    private boolean awaitsFirstEvent = true;

    @GuardedBy("this")
    private boolean stopped;

    @GuardedBy("this")
    private Registration timer = () -> {};

    LostCallCheck(AdmittedCall<?, ?> call) {
        this.call = call;
    }

    synchronized void schedule() {
        if (!stopped) {
            timer = time.runAt(time.nanoTime() + PERIOD_NANOS, this::check);
        }
    }

    synchronized void callbackBegan() {
        callbacksRunning++;
    }

    synchronized void callbackEnded() {
        callbacksRunning--;
        idleChecks = 0;
    }

    synchronized void eventArrived() {
        awaitsFirstEvent = false;
    }

    synchronized void stop() {
        stopped = true;
        timer.close();
    }

    private void check() {
        boolean isOpen = call.isReady() && !context.isCancelled();
        boolean losesPlace;
        boolean isLost;
        synchronized (this) {
            boolean isBusy = callbacksRunning > 0;
            idleChecks = isBusy || (isOpen && !awaitsFirstEvent) ? 0 : idleChecks + 1;
            checks = Math.min(checks + 1, CHECKS_WITH_A_PLACE);
            losesPlace = (!isOpen && idleChecks >= CHECKS_UNTIL_IDLE) || (!isBusy && checks == CHECKS_WITH_A_PLACE);
            int whenClosed = call.hasSentHeaders() ? CHECKS_UNTIL_RESPONSE_IS_LOST : CHECKS_UNTIL_IDLE;
            isLost = idleChecks >= (isOpen ? CHECKS_UNTIL_FIRST_EVENT_IS_LOST : whenClosed);
        }
        if (isLost) {
            call.finish();
        } else if (losesPlace) {
            call.givePlaceUp();
        }
        schedule();
    }
}
