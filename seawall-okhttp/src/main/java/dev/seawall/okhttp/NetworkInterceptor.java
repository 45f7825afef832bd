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
            throw new ProtocolException("The guard has refused the request"); // OkHttp does not retry this type
        }
        OkHttpAttempt attempt = call == null ? null : call.sendingAttempt();
        return attempt == null ? chain.proceed(chain.request()) : attempt.sendOnConnection(chain);
    }
}
