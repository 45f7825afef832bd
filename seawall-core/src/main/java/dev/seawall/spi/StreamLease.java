package dev.seawall.spi;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.CallRejectedException;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.CallOutcome;
import dev.seawall.internal.call.ContextState;
import dev.seawall.internal.call.ScopeNode;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Bounds a stream that goes on after its first item, and ends its lease when its source has stopped. */
final class StreamLease {
    /** A stream with no time limit is looked at this often, and gives its permit up if its reader is asking for nothing. */
    private static final long UNREAD_CHECK_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final StreamCall<?> owner;
    private final StreamAttempt<?> stream;
    private final Call call;
    private final long deadline;
    private volatile long lastItemAt;
    private volatile boolean sourceWasTooSlow;
    private volatile @Nullable RuntimeException fellIdle;

    // The lease and the source's end come in either order.
    @GuardedBy("this")
    private @Nullable Lease lease;

    @GuardedBy("this")
    private boolean ended;

    private @Nullable Throwable failure;

    @GuardedBy("this")
    private Registration timer = Registrations.NONE;

    @GuardedBy("this")
    private @Nullable AutoCloseable cascade;

    StreamLease(StreamCall<?> owner, StreamAttempt<?> stream, ContextState limits) {
        this.owner = owner;
        this.stream = stream;
        this.call = owner.call;
        this.deadline = limits.deadlineOn(call.guard.time, limits.time.equals(call.guard.time) ? 0 : call.now());
    }

    void hold(Lease granted) {
        synchronized (this) {
            if (!ended) {
                lease = granted;
                return;
            }
        }
        settle(granted);
    }

    /** Takes over from the guard, which has watched the deadline and the caller until the first item. */
    void watch() {
        itemArrived();
        checkAt(nextCheck());
        ScopeNode caller = call.parent.scope;
        if (caller == null) {
            return;
        }
        AutoCloseable hook = () -> {
            if (call.now() < deadline) { // at the deadline, the timer is about to give the better answer
                stream.cancel();
            }
        };
        caller.onCancel(hook);
        synchronized (this) {
            if (!ended) {
                cascade = hook;
                return;
            }
        }
        caller.removeHook(hook);
    }

    void itemArrived() {
        if (owner.idleTimeout != 0) {
            lastItemAt = call.now();
        }
    }

    private long nextCheck() {
        return owner.idleTimeout == 0 ? deadline : Math.min(deadline, Nanos.plus(lastItemAt, owner.idleTimeout));
    }

    private synchronized void setTimer(long at, Runnable task) {
        timer.close();
        timer = ended ? Registrations.NONE : call.guard.time.runAt(at, task);
    }

    private void check() {
        long now = call.now();
        long due = nextCheck();
        if (stream.hasEnded()) {
            return;
        }
        if (stream.wasStopped()) {
            awaitSource(); // this timer may have taken the place of that one
        } else if (due == Nanos.NEVER && !stream.isReaderBusy() && !owner.isWaitingForItem()) {
            releaseEarly();
        } else if (now < due) {
            checkAt(due);
        } else {
            sourceWasTooSlow = !stream.isReaderBusy() && owner.isWaitingForItem();
            RuntimeException timeout = (RuntimeException) requireNonNull(timeoutAt(now).thrown);
            fellIdle = now < deadline ? timeout : null;
            stream.abort(timeout);
        }
    }

    private void checkAt(long due) {
        setTimer(due == Nanos.NEVER ? Nanos.plus(call.now(), UNREAD_CHECK_NANOS) : due, this::check);
    }

    private void releaseEarly() {
        Lease held;
        synchronized (this) {
            held = lease;
            lease = null;
        }
        if (held != null) {
            held.release();
        }
    }

    private CallOutcome timeoutAt(long now) {
        if (now < deadline) {
            return call.timeout("stream idle timeout", owner.idleTimeout, null);
        }
        if (deadline == call.deadline) {
            return call.outOfTime(null);
        }
        return deadline < call.deadline
                ? call.timeout(CallTimeoutException.ATTEMPT_TIMEOUT, call.settings.attemptTimeout(), null)
                : call.timeout(CallTimeoutException.DEADLINE, deadline - call.start, null);
    }

    /** A source that was told to stop and never does gives its permit up after the guard's grace. */
    synchronized void awaitSource() {
        if (lease != null) {
            setTimer(Nanos.plus(call.now(), call.settings.abandonGrace()), () -> {
                if (sourceEnded(null)) {
                    call.guard.counters.neverEnded.increment();
                }
            });
        }
    }

    /** Returns false the second time. */
    boolean sourceEnded(@Nullable Throwable thrown) {
        Lease held;
        synchronized (this) {
            if (ended) {
                return false;
            }
            ended = true;
            failure = thrown;
            held = lease;
            lease = null;
            timer.close();
            if (cascade != null) {
                requireNonNull(call.parent.scope).removeHook(cascade);
            }
        }
        if (held != null) {
            settle(held);
        }
        return true;
    }

    @SuppressWarnings("ReturnValueIgnored")
    private void settle(Lease held) {
        Verdict verdict = verdict();
        RuntimeException idle = fellIdle;
        if (verdict.is(Verdict.OUT_OF_TIME) && idle != null) {
            held.fail(idle); // timeOut() would name the attempt's limit
        } else if (verdict.is(Verdict.OUT_OF_TIME)) {
            held.timeOut();
        } else if (verdict.is(Verdict.FAILURE)) {
            held.fail(requireNonNull(failure));
        } else {
            held.release();
        }
    }

    /** What would be no failure before the first item is none after it. */
    private Verdict verdict() {
        if (stream.wasStopped()) {
            return sourceWasTooSlow ? Verdict.OUT_OF_TIME : Verdict.ANSWER;
        }
        try {
            if (!(failure instanceof Exception thrown)
                    || thrown instanceof CancellationException
                    || call.settings.ignored().test(thrown)
                    || call.settings.fallsBackOn().test(thrown)
                    || Causes.find(thrown, GuardException.class) instanceof CallRejectedException) {
                return Verdict.ANSWER;
            }
            Verdict verdict = owner.operation.judgeException(thrown);
            if (verdict.is(Verdict.OUT_OF_TIME) || (verdict.is(Verdict.FAILURE) && call.now() >= deadline)) {
                // A limit inside the source, set from this one, has beaten the timer to it.
                return owner.isWaitingForItem() ? Verdict.OUT_OF_TIME : Verdict.ANSWER;
            }
            return verdict;
        } catch (Throwable fromClassifier) {
            call.guard.callbackFailures.accept(fromClassifier);
            return Verdict.FAILURE;
        }
    }
}
