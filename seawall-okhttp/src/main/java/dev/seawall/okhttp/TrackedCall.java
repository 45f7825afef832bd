package dev.seawall.okhttp;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.spi.http.BlockingRequest;
import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import okhttp3.Call;
import okhttp3.EventListener;
import okhttp3.Protocol;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** What the interceptors share about one call, and what only its listener hears: who started it, and its cancel. */
final class TrackedCall extends ForwardingListener {
    /** The calls that are queued or running, since OkHttp 4 has no place on a call to keep this. */
    private static final Map<Call, TrackedCall> STARTED = new ConcurrentHashMap<>();

    /** The latest attempt, if the request is guarded. */
    volatile @Nullable OkHttpAttempt attempt;

    /** False while the cache is asked outside the guard. */
    volatile boolean mayUseNetwork = true;

    private final Call call;
    private final GuardInterceptor guarding;
    private CallContext callersContext = CallContext.empty();
    private @Nullable Guard guardAtStart;
    private long startedAt;
    private volatile long runningSince;
    private volatile @Nullable BlockingRequest<?> request;
    private volatile boolean abortedByGuard;
    private volatile boolean beganToConnect;
    private volatile boolean hearsEvents = true;

    TrackedCall(Call call, GuardInterceptor guarding, EventListener users) {
        super(users);
        this.call = call;
        this.guarding = guarding;
    }

    static @Nullable TrackedCall of(Call call) {
        return STARTED.get(call);
    }

    @Override
    public void callStart(Call started) {
        super.callStart(started);
        callersContext = CallContext.current();
        HttpGuard guard = guarding.guardFor(call.request().url());
        if (guard != null) {
            guardAtStart = guard.guard();
            startedAt = guardAtStart.timeSource().nanoTime();
        }
        STARTED.put(call, this);
    }

    /** For a client whose listener has been replaced. */
    void startWithoutEvents() {
        hearsEvents = false;
        callStart(call);
    }

    boolean hearsEvents() {
        return hearsEvents;
    }

    @Nullable
    OkHttpAttempt sendingAttempt() {
        OkHttpAttempt latest = attempt;
        return latest != null && latest.isSending() ? latest : null;
    }

    boolean isCancelled() {
        return call.isCanceled();
    }

    CallContext callersContext() {
        return callersContext;
    }

    void beginRunning() {
        runningSince = System.nanoTime();
    }

    /** Returns the current context, less what the dispatcher's queue has taken of this guard's timeout. */
    CallContext contextFor(Guard guard) {
        Duration waited =
                Duration.ofNanos(guard.equals(guardAtStart) ? guard.timeSource().nanoTime() - startedAt : 0);
        // After a short wait, a timeout should still name the guard's own limit.
        return waited.toNanos() <= guard.timeout().toNanos() / 100
                ? CallContext.current()
                : CallContext.current().withTimeout(guard.timeout().minus(waited), guard.timeSource());
    }

    void passCancelTo(BlockingRequest<?> guarded) {
        request = guarded;
        noticeCancel();
    }

    @Override
    public void canceled(Call canceled) {
        noticeCancel();
        super.canceled(canceled);
    }

    void noticeCancel() {
        BlockingRequest<?> guarded = request;
        if (guarded != null && isCancelledByCaller()) {
            guarded.cancel();
        }
    }

    /** OkHttp's own call timeout cancels the call too, but that is the server's failure. Its clock starts a bit sooner. */
    boolean isCancelledByCaller() {
        if (!call.isCanceled() || abortedByGuard) {
            return false;
        }
        long callTimeout = call.timeout().timeoutNanos();
        return callTimeout == 0 || System.nanoTime() - runningSince < callTimeout - callTimeout / 10;
    }

    void abort() {
        if (!call.isCanceled()) { // or this is only the echo of the caller's cancel
            abortedByGuard = true;
            call.cancel();
        }
    }

    @Override
    public void dnsStart(Call started, String domainName) {
        beganToConnect = true;
        super.dnsStart(started, domainName);
    }

    @Override
    public void connectStart(Call started, InetSocketAddress address, Proxy proxy) {
        beganToConnect = true;
        super.connectStart(started, address, proxy);
        OkHttpAttempt connecting = sendingAttempt();
        Consumer<Socket> owner = connecting == null ? null : connecting.waits::own;
        ReportingSocketFactory.reportTo(mayUseNetwork ? owner : AttemptWaits::closeQuietly);
    }

    @Override
    public void connectEnd(Call started, InetSocketAddress address, Proxy proxy, @Nullable Protocol protocol) {
        ReportingSocketFactory.reportTo(null);
        disownSockets();
        super.connectEnd(started, address, proxy, protocol);
    }

    @Override
    public void connectFailed(
            Call started, InetSocketAddress address, Proxy proxy, @Nullable Protocol protocol, IOException failure) {
        ReportingSocketFactory.reportTo(null);
        super.connectFailed(started, address, proxy, protocol, failure);
    }

    @Override
    public void responseBodyEnd(Call started, long byteCount) {
        disownSockets();
        super.responseBodyEnd(started, byteCount);
    }

    private void disownSockets() {
        OkHttpAttempt latest = attempt;
        if (latest != null) {
            latest.waits.disownSockets();
        }
    }

    @Override
    public void cacheHit(Call started, Response response) {
        guarding.cache.hasCache = true;
        super.cacheHit(started, response);
    }

    @Override
    public void cacheMiss(Call started) {
        guarding.cache.hasCache = true;
        super.cacheMiss(started);
    }

    boolean hasBegunToConnect() {
        return beganToConnect;
    }

    /** Returns whether the call has set out to make a connection since this was last asked. */
    boolean takeBeganToConnect() {
        boolean began = beganToConnect;
        beganToConnect = false;
        return began;
    }

    @Override
    public void callEnd(Call ended) {
        forget();
        super.callEnd(ended);
    }

    @Override
    public void callFailed(Call failed, IOException failure) {
        forget();
        super.callFailed(failed, failure);
    }

    void forget() {
        STARTED.remove(call);
    }
}
