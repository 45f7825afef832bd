package dev.seawall.okhttp;

import dev.seawall.CallRejectedException;
import dev.seawall.Registration;
import dev.seawall.spi.http.HttpExchange;
import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** Chooses a request's guard, and runs the rest of OkHttp's chain through it. */
final class GuardInterceptor implements Interceptor {
    private final Function<HttpUrl, @Nullable HttpGuard> guardFor;

    final CacheLookup cache = new CacheLookup();

    GuardInterceptor(Function<HttpUrl, @Nullable HttpGuard> guardFor) {
        this.guardFor = guardFor;
    }

    @Nullable
    HttpGuard guardFor(HttpUrl url) {
        return guardFor.apply(url);
    }

    /** A client that is wrapped again keeps its earlier guard for the requests that get no other. */
    GuardInterceptor orElse(GuardInterceptor earlier) {
        return new GuardInterceptor(url -> {
            HttpGuard chosen = guardFor(url);
            return chosen == null ? earlier.guardFor(url) : chosen;
        });
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        Request request = chain.request();
        TrackedCall call = TrackedCall.of(chain.call());
        if (call == null) {
            return chain.proceed(request); // a WebSocket
        }
        HttpGuard guard = guardFor(request.url());
        Request asGiven = chain.call().request(); // before any interceptor has rewritten it
        HttpExchange outer = HttpExchange.join(asGiven.method(), asGiven.url()::uri, guard);
        if (outer != null) {
            return new OkHttpAttempt(call, outer).sendJoined(chain, request);
        }
        if (guard == null || CacheLookup.isOnlyForCache(request)) {
            return chain.proceed(request);
        }
        Response likelyHit = cache.beforeGuard(chain, call);
        if (likelyHit != null) {
            return likelyHit;
        }
        try (Registration attached = call.contextFor(guard.guard()).attach()) {
            OkHttpRequest guarded = new OkHttpRequest(guard, chain, call);
            call.passCancelTo(guarded);
            return cache.afterGuard(request, guarded.execute());
        } catch (InterruptedIOException ended) {
            if (ended.getCause() instanceof CancellationException && call.isCancelledByCaller()) {
                throw new IOException("Canceled", ended); // in OkHttp's words
            }
            throw ended;
        } catch (IOException failure) {
            Response cached =
                    failure.getCause() instanceof CallRejectedException ? cache.freshResponse(chain, call) : null;
            if (cached == null) {
                throw failure;
            }
            return cached;
        }
    }
}
