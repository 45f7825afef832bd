package dev.seawall.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.spi.http.HeaderNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The answers that the idempotency filter gives by itself. */
enum KeyProblem {
    BAD_KEY(400, "Bad Request", "Send one Idempotency-Key header of 1 to 255 printable ASCII characters."),
    NO_CALLER(403, "Forbidden", "An Idempotency-Key needs an authenticated caller."),
    IN_PROGRESS(409, "Conflict", "A request with this Idempotency-Key is still in progress."),
    NOT_STORED(
            410,
            "Gone",
            "The request with this Idempotency-Key was carried out, but its response was too large to keep."),
    TOO_LARGE(413, "Content Too Large", "The body is too large for a request with an Idempotency-Key."),
    MULTIPART(415, "Unsupported Media Type", "A request with an Idempotency-Key cannot be multipart."),
    REUSED(422, "Unprocessable Content", "This Idempotency-Key has been used for a different request."),
    FAILED(500, "Internal Server Error", "The request with this Idempotency-Key failed, and may be partly done."),
    CUT_OFF(
            500,
            "Internal Server Error",
            "The request with this Idempotency-Key was cut off, and may have been carried out."),
    UNAVAILABLE(
            503, "Service Unavailable", "The Idempotency-Key could not be checked, so the request was not started.");

    private final int status;
    private final String body;

    KeyProblem(int status, String title, String detail) {
        this.status = status;
        body = "{\"type\":\"about:blank\",\"title\":\"%s\",\"status\":%s,\"detail\":\"%s\"}"
                .formatted(title, status, detail);
    }

    StoredResponse response() {
        Map<String, List<String>> headers = new LinkedHashMap<>();
        headers.put("Content-Type", List.of("application/problem+json"));
        headers.put("Cache-Control", List.of("no-store"));
        if (this == IN_PROGRESS || this == UNAVAILABLE) {
            headers.put(HeaderNames.RETRY_AFTER, List.of("1"));
        }
        if (this == IN_PROGRESS) {
            headers.put(HeaderNames.IDEMPOTENCY_IN_PROGRESS, List.of(HeaderNames.TRUE));
        }
        return new StoredResponse(status, false, headers, body.getBytes(UTF_8));
    }
}
