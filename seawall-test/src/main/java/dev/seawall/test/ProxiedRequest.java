package dev.seawall.test;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An HTTP/1 request that a client has sent to a {@link FaultProxy} in full. It holds no body and no query. */
public final class ProxiedRequest {
    private final String method;
    private final String path;
    private final @Nullable String idempotencyKey;
    private final long fingerprint;
    private final int injectedStatus;

    ProxiedRequest(String method, String path, @Nullable String idempotencyKey, long fingerprint, int injectedStatus) {
        this.method = method;
        this.path = path;
        this.idempotencyKey = idempotencyKey;
        this.fingerprint = fingerprint;
        this.injectedStatus = injectedStatus;
    }

    /** The method, such as {@code POST}. */
    public String method() {
        return method;
    }

    /** The path as it was sent, without its query. */
    public String path() {
        return path;
    }

    /** The value of the first header with "idempoten" in its name, such as {@code Idempotency-Key}. */
    public Optional<String> idempotencyKey() {
        return Optional.ofNullable(idempotencyKey);
    }

    /** A number that is the same for requests with the same method, path, query and body. */
    public long fingerprint() {
        return fingerprint;
    }

    /** The status with which the proxy has answered in the server's place, or 0. */
    public int injectedStatus() {
        return injectedStatus;
    }

    @Override
    public String toString() {
        return method + " " + path;
    }
}
