package dev.seawall.okhttp.internal;

import okhttp3.OkHttpClient;
import okhttp3.Request;

/** Asks OkHttp's cache without the network, which is allowed even while a guard refuses calls. */
public final class CacheOnly {
    /** The status that the cache answers with when it has no fresh response. */
    public static final int MISS = 504;

    private CacheOnly() {}

    public static Request request(Request request) {
        return request.newBuilder().addHeader("Cache-Control", "only-if-cached").build();
    }

    /** The header is added last, so that none of the application's interceptors can replace it. */
    public static OkHttpClient client(OkHttpClient client) {
        return client.newBuilder()
                .addInterceptor(chain -> chain.proceed(request(chain.request())))
                .build();
    }
}
