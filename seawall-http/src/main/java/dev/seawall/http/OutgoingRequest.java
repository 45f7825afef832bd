package dev.seawall.http;

import java.net.http.HttpRequest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The caller's request, and the copy of it that each attempt sends. */
final class OutgoingRequest {
    private final HttpRequest original;
    private final @Nullable RecordedBody body;

    OutgoingRequest(HttpRequest original, boolean idempotent) {
        this.original = original;
        body = original.bodyPublisher()
                .filter(publisher -> idempotent && publisher.contentLength() != 0)
                .map(RecordedBody::new)
                .orElse(null);
    }

    boolean canBeSentAgain() {
        return body == null || body.canBeSentAgain();
    }

    /** Makes the request that one attempt sends. This is the only place that gives an attempt its address. */
    HttpRequest forAttempt(Map<String, String> headers) {
        if (headers.isEmpty() && body == null) {
            return original;
        }
        HttpRequest.Builder copy = HttpRequest.newBuilder(original, (name, value) -> true);
        headers.forEach(copy::setHeader);
        if (body != null) {
            copy.method(original.method(), body.forAttempt());
        }
        return copy.build();
    }
}
