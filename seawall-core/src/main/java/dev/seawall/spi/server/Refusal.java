package dev.seawall.spi.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HeaderNames;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An answer that a server gives in its handler's place. The texts are fixed, so that no guard's name gets out. */
public final class Refusal {
    /** The service had no room, and the handler never ran. */
    public static final Refusal SHED = new Refusal(
            503, HeaderNames.REFUSED_SHED, "The service has no room for the request, and did not start it.");

    /** The request's own deadline passed. */
    public static final Refusal OUT_OF_TIME =
            new Refusal(504, HeaderNames.REFUSED_DEADLINE, "The request's deadline passed.");

    /** A guard refused a call of the handler's. This is not marked as shed, since the handler may have done some work. */
    public static final Refusal DEPENDENCY_REFUSED =
            new Refusal(503, null, "Something that the request needs is unavailable.");

    /** A guard's own timeout ended a call of the handler's. */
    public static final Refusal DEPENDENCY_TIMED_OUT =
            new Refusal(504, null, "Something that the request needs did not answer in time.");

    private static final Pattern ABOUT_THE_OLD_BODY = Pattern.compile(
            "content-(?!security).*|transfer-encoding|etag|last-modified|expires|cache-control|location",
            Pattern.CASE_INSENSITIVE);

    private final int status;
    private final @Nullable String refusedHeader;
    private final String detail;
    private final byte[] body;

    private Refusal(int status, @Nullable String refusedHeader, String detail) {
        this.status = status;
        this.refusedHeader = refusedHeader;
        this.detail = detail;
        this.body = "{\"type\":\"about:blank\",\"title\":\"%s\",\"status\":%s,\"detail\":\"%s\"}"
                .formatted(status == 503 ? "Service Unavailable" : "Gateway Timeout", status, detail)
                .getBytes(UTF_8);
    }

    /** Returns the answer for a request whose admission has failed in this way. */
    public static Refusal ofAdmission(Throwable failure) {
        return failure instanceof CallTimeoutException ? OUT_OF_TIME : SHED;
    }

    /** Returns the answer for what a handler has thrown, or null if no guard's exception is among its causes. */
    public static @Nullable Refusal ofHandler(Throwable thrown) {
        GuardException guarded = Causes.find(thrown, GuardException.class);
        if (guarded instanceof CallTimeoutException timeout) {
            return timeout.limitName().equals(CallTimeoutException.DEADLINE) ? OUT_OF_TIME : DEPENDENCY_TIMED_OUT;
        }
        return guarded == null ? null : DEPENDENCY_REFUSED;
    }

    /** Returns whether a header that the handler has set must go with its body. Those for CORS and tracing stay. */
    public static boolean dropsHeader(String name) {
        return ABOUT_THE_OLD_BODY.matcher(name).matches();
    }

    /** Returns a random wait of 1 to 3 seconds, so that callers who were refused together do not return together. */
    public static int retryAfterMillis() {
        return ThreadLocalRandom.current().nextInt(1000, 3000);
    }

    /** Returns the HTTP status: 504 if time ran out, and otherwise 503. */
    public int status() {
        return status;
    }

    /** Returns the value of {@link HeaderNames#REFUSED}, or null if that header is not sent. */
    public @Nullable String refusedHeader() {
        return refusedHeader;
    }

    /** Returns one sentence for the caller. */
    public String detail() {
        return detail;
    }

    /** Passes on the name and the value of each HTTP header. */
    public void addHeaders(BiConsumer<String, String> header) {
        if (refusedHeader != null) {
            header.accept(HeaderNames.REFUSED, refusedHeader);
        }
        if (status == 503) {
            header.accept(HeaderNames.RETRY_AFTER, String.valueOf((retryAfterMillis() + 500) / 1000));
        }
        header.accept("Cache-Control", "no-store");
        header.accept("Content-Type", "application/problem+json");
    }

    /** Returns the HTTP body. */
    public byte[] body() {
        return body.clone();
    }
}
