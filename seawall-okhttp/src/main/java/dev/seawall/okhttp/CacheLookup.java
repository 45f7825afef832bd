package dev.seawall.okhttp;

import java.io.IOException;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** OkHttp's cache lies behind the guard in the chain. What it can answer needs no server, so no refusal applies to that. */
final class CacheLookup {
    private static final int NOT_IN_CACHE = 504;

    private CacheLookup() {}

    static boolean isOnlyForCache(Request request) {
        return request.cacheControl().onlyIfCached();
    }

    /** Returns whether the cache has made this response, or the one that stands for a miss, with no word from a server. */
    static boolean hasAnswered(Response response) {
        return response.networkResponse() == null
                && (response.cacheResponse() != null
                        || (response.code() == NOT_IN_CACHE && isOnlyForCache(response.request())));
    }

    /** Returns what the cache would answer without the network, or null. */
    static @Nullable Response freshResponse(Interceptor.Chain chain, TrackedCall call) {
        Request request = chain.request();
        if (!request.method().equals("GET")) {
            return null;
        }
        call.mayUseNetwork = false; // a later interceptor may replace the header
        try {
            Response response = chain.proceed(request.newBuilder()
                    .addHeader("Cache-Control", "only-if-cached")
                    .build());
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
