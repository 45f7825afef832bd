package dev.seawall.okhttp;

import dev.seawall.okhttp.internal.CacheOnly;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** OkHttp's cache lies behind the guard in the chain. What it can answer needs no server, so no refusal applies to that. */
final class CacheLookup {

    private static final int MOST_URLS = 4096;

    /** Asking the cache first shows in its statistics if it misses, so that is done only where it has hit before. */
    private final Set<HttpUrl> hitLastTime = ConcurrentHashMap.newKeySet();

    /** A client that is derived from the wrapped one may add a cache, which only its events reveal. */
    volatile boolean hasCache;

    /** Spares a likely hit the guard's permit and its turn at the rate limit. Returns null if the guard is needed. */
    @Nullable
    Response beforeGuard(Interceptor.Chain chain, TrackedCall call) {
        if (!hasCache || !hitLastTime.contains(chain.request().url())) {
            return null;
        }
        Response fresh = freshResponse(chain, call);
        if (fresh == null) {
            hitLastTime.remove(chain.request().url());
        }
        return fresh;
    }

    Response afterGuard(Request request, Response response) {
        if (response.networkResponse() == null && response.cacheResponse() != null) {
            if (hitLastTime.size() >= MOST_URLS) {
                hitLastTime.clear();
            }
            hitLastTime.add(request.url());
        }
        return response;
    }

    static boolean isOnlyForCache(Request request) {
        return request.cacheControl().onlyIfCached();
    }

    /** Returns whether the cache has made this response, or the one that stands for a miss, with no word from a server. */
    static boolean hasAnswered(Response response) {
        return response.networkResponse() == null
                && (response.cacheResponse() != null
                        || (response.code() == CacheOnly.MISS && isOnlyForCache(response.request())));
    }

    /** Returns what the cache would answer without the network, or null. */
    @Nullable
    Response freshResponse(Interceptor.Chain chain, TrackedCall call) {
        Request request = chain.request();
        if (!hasCache || !request.method().equals("GET")) {
            return null;
        }
        call.mayUseNetwork = false; // a later interceptor may replace the header
        try {
            Response response = chain.proceed(CacheOnly.request(request));
            if (response.cacheResponse() == null) {
                response.close();
                return null;
            }
            Request answered =
                    response.request().newBuilder().headers(request.headers()).build();
            return response.newBuilder().request(answered).build();
        } catch (IOException needsNetwork) {
            return null;
        } finally {
            call.mayUseNetwork = true;
        }
    }
}
