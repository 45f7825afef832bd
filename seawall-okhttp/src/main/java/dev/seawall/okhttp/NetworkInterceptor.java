package dev.seawall.okhttp;

import java.io.IOException;
import java.net.ProtocolException;
import okhttp3.Interceptor;
import okhttp3.Response;

/** Shows a guarded attempt each time that OkHttp puts its request on a connection. */
final class NetworkInterceptor implements Interceptor {
    @Override
    public Response intercept(Chain chain) throws IOException {
        TrackedCall call = TrackedCall.of(chain.call());
        if (call != null && !call.mayUseNetwork) {
            throw new ProtocolException("Only the cache was to be asked"); // OkHttp does not retry this type
        }
        OkHttpAttempt attempt = call == null ? null : call.sendingAttempt();
        return attempt == null ? chain.proceed(chain.request()) : attempt.sendOnConnection(chain);
    }
}
