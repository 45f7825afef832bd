package dev.seawall.okhttp;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.internal.Logs;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import okhttp3.Call;
import okhttp3.EventListener;
import okhttp3.Interceptor;
import okhttp3.Response;

/**
 * Gives each call a {@link TrackedCall} as its listener, and as the first interceptor, runs the others in the context of
 * the code that enqueued it.
 */
final class CallTracker implements EventListener.Factory, Interceptor {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    /** Where OkHttp can combine listeners itself, it also passes on the events that are newer than this code. */
    private static final boolean COMBINES_LISTENERS = Arrays.stream(EventListener.class.getMethods())
            .anyMatch(method -> method.getName().equals("plus"));

    private final GuardInterceptor guarding;
    private final EventListener.Factory usersListeners;
    private final AtomicBoolean warned = new AtomicBoolean();

    CallTracker(GuardInterceptor guarding, EventListener.Factory listeners) {
        this.guarding = guarding;
        this.usersListeners = listeners instanceof CallTracker earlier ? earlier.usersListeners : listeners;
    }

    @Override
    public EventListener create(Call call) {
        EventListener users = usersListeners.create(call);
        return COMBINES_LISTENERS && !users.equals(EventListener.NONE)
                ? new TrackedCall(call, guarding, EventListener.NONE).plus(users)
                : new TrackedCall(call, guarding, users);
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        TrackedCall call = TrackedCall.of(chain.call());
        if (call == null) {
            // OkHttp takes the listener off a WebSocket's call. Headers alone prove nothing, since proxies copy them.
            if (chain.request().header("Sec-WebSocket-Key") != null) {
                return chain.proceed(chain.request());
            }
            warnOfReplacedListener();
            call = new TrackedCall(chain.call(), guarding, EventListener.NONE);
            call.startWithoutEvents();
        }
        CallContext current = CallContext.current();
        try (Registration attached = (current.equals(CallContext.empty()) ? call.callersContext() : current).attach()) {
            call.beginRunning();
            return chain.proceed(chain.request());
        } finally {
            call.forget();
        }
    }

    private void warnOfReplacedListener() {
        if (!warned.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "The event listener of a guarded OkHttpClient has been replaced, so enqueue() loses the caller's"
                            + " deadline and priority, and cancel() does not end a backoff."
                            + " Set the listener first, and call GuardedOkHttp.wrap last.");
        }
    }
}
