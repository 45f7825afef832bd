package dev.seawall.http;

import dev.seawall.http.internal.JdkHostHeader;
import dev.seawall.spi.http.HttpAttempt;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The caller's request, and the copy of it that each attempt sends. */
final class OutgoingRequest {
    private final HttpRequest original;
    private final @Nullable RecordedBody body;

    OutgoingRequest(HttpRequest original, boolean needsBodyCopy) {
        this.original = original;
        body = original.bodyPublisher()
                .filter(publisher -> needsBodyCopy && publisher.contentLength() != 0)
                .map(RecordedBody::new)
                .orElse(null);
    }

    boolean canBeSentAgain() {
        return body == null || body.canBeSentAgain();
    }

    /** Makes the request that one attempt sends. This is the only place that gives an attempt its address. */
    HttpRequest forAttempt(HttpAttempt attempt) throws IOException {
        Map<String, String> headers = attempt.headers();
        Optional<URI> replica = attempt.replicaUrl(false);
        if (headers.isEmpty() && body == null && replica.isEmpty()) {
            return original;
        }
        HttpRequest.Builder copy = HttpRequest.newBuilder(original, (name, value) -> true);
        headers.forEach(copy::setHeader);
        replica.ifPresent(copy::uri);
        attempt.host().ifPresent(host -> JdkHostHeader.set(copy, host, attempt::cannotSetHost));
        if (body != null) {
            copy.method(original.method(), body.forAttempt());
        }
        return copy.build();
    }
}
