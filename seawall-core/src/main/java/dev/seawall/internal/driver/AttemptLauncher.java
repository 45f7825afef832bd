package dev.seawall.internal.driver;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.Work;
import dev.seawall.internal.CarriedContext;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Registrations;
import dev.seawall.internal.call.AttemptState;
import dev.seawall.internal.call.Call;
import dev.seawall.internal.call.ListenerGroup;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Starts the work of a {@link AsyncDriver}'s attempts, on the right thread and with the caller's context. */
final class AttemptLauncher {
    /** Hears once of the work's result or of what it threw. */
    interface Watcher extends BiConsumer<@Nullable Object, @Nullable Throwable> {
        /** The work will go on where this thread cannot watch its deadline. */
        void setTimer();

        void deadlinePassed();
    }

    /** Each task holds a bulkhead's permit, which is what bounds the threads. */
    private static final Executor POOL = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), new Daemons("seawall-bulkhead"));

    private final Work<?, ?> work;
    private final boolean returnsStages;
    private final boolean offThread;
    final CarriedContext caller;

    /** Call it on the caller's thread. */
    AttemptLauncher(Call call, Work<?, ?> work, boolean returnsStages) {

        this.work = work;
        this.returnsStages = returnsStages;
        this.offThread = call.runsOffThread();
        this.caller = new CarriedContext(CallContext.current(), call.settings.carriers(), call.guard.callbackFailures);
    }

    boolean returnsStages() {
        return returnsStages;
    }

    void launch(AttemptState attempt, Watcher watcher) {
        if (!offThread) {
            run(attempt, watcher);
            return;
        }
        try {
            watcher.setTimer();
            POOL.execute(() -> run(attempt, watcher));
        } catch (OutOfMemoryError noThreadLeft) {
            watcher.accept(null, noThreadLeft);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void run(AttemptState attempt, Watcher watcher) {
        Object result;
        try {
            result = runCallback(attempt, watcher);
            if (result instanceof CompletableFuture<?> stage && returnsStages && hasSucceeded(stage)) {
                result = stage.join();
            } else if (returnsStages) {
                Objects.requireNonNull(result, "The callback returned null, not a stage");
                ((CompletionStage<?>) result).whenComplete(watcher);
                return;
            }
        } catch (Throwable thrown) {
            if (thrown instanceof InterruptedException && !offThread) {
                Thread.currentThread().interrupt();
            }
            watcher.accept(null, thrown);
            return;
        }
        watcher.accept(result, null);
    }

    /** A subclass, such as a minimal stage, may refuse to be asked. */
    static boolean hasSucceeded(@Nullable Object result) {
        return result instanceof CompletableFuture<?> stage
                && stage.getClass() == CompletableFuture.class
                && stage.isDone()
                && !stage.isCompletedExceptionally();
    }

    private @Nullable Object runCallback(AttemptState attempt, Watcher watcher) throws Exception {
        if (attempt.isCutShort()) {
            throw new CancellationException();
        }
        ThreadState thread = ThreadState.current();
        if (work instanceof StreamWork && !offThread) {
            return openStream(attempt, watcher, thread);
        }
        CallFrame frame = thread.push();
        try (Registration context = caller.openCarriers()) {
            return offThread ? frame.runOnPool(attempt, work) : frame.runAsyncCallback(attempt, watcher, work);
        } finally {
            thread.pop(frame);
            thread.interrupts.renew();
        }
    }

    /**
     * A stream is seldom done at once, so it needs its timer anyway. It does without the watchdog, whose locks could park
     * an event loop.
     */
    private @Nullable Object openStream(AttemptState attempt, Watcher watcher, ThreadState thread) throws Exception {
        watcher.setTimer();
        ListenerGroup listeners = attempt.call.listeners;
        try (Registration carried = caller.openCarriers();
                Registration attached = thread.attach(attempt.context());
                Registration scopes =
                        listeners == null ? Registrations.NONE : listeners.attemptStarted(attempt.number)) {
            return work.call();
        }
    }

    static @Nullable Throwable unwrap(@Nullable Throwable thrown) {
        return thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
    }
}
