package dev.seawall.servlet;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import dev.seawall.CallRejectedException;
import dev.seawall.GuardException;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Require;
import dev.seawall.jdbc.IdempotencyKeys;
import dev.seawall.jdbc.internal.Identifiers;
import dev.seawall.jdbc.internal.KeyTable;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HeaderNames;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Enforces the {@code Idempotency-Key} header on POST and PATCH. A repeat gets the stored response, marked {@code
 * Idempotency-Replayed: true}; one whose first is still running gets 409, which
 * {@code GuardedHttpClient} answers by asking again; the same key with another method, URL or body
 * gets 422. It needs {@code seawall-jdbc}, and belongs after the filters that authenticate and authorize.
 *
 * <p>The handler's work and the stored response do not commit together. If the process dies before the response is
 * stored, nobody knows whether the work was done, so after the claim time a repeat gets 500 and does not run the handler.
 * {@link IdempotencyKeys#once} always knows.
 *
 * <p>Every response is stored, errors too, since their work may be half done. Only a refusal frees the key: a 429, a
 * 503 or an escaping {@link CallRejectedException}, before anything that Seawall knows must not be repeated. Requests
 * with a key cannot be multipart or asynchronous.
 */
@SuppressWarnings("exports") // seawall-jdbc is optional
public final class IdempotencyFilter implements Filter {
    private static final System.Logger LOG = Logs.named(IdempotencyFilter.class.getName());

    private final KeyTable table;
    private final Function<HttpServletRequest, @Nullable String> caller;
    private final boolean keyRequired;
    private final int maxBodyBytes;
    private final Duration claimTime;

    private IdempotencyFilter(Builder from) {
        table = KeyTable.of(from.keys.dataSource(), from.keys.retention());
        caller = from.caller;
        keyRequired = from.keyRequired;
        maxBodyBytes = from.maxBodyBytes;
        claimTime = from.claimTime;
    }

    /** Starts the settings of a filter that keeps its keys here. */
    public static Builder builder(IdempotencyKeys keys) {
        return new Builder(requireNonNull(keys, "keys"));
    }

    @Override
    public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
            throws IOException, ServletException {
        if (!(in instanceof HttpServletRequest request
                && out instanceof HttpServletResponse response
                && applies(request))) {
            chain.doFilter(in, out);
            return;
        }
        KeyProblem problem = enforce(request, response, chain);
        if (problem != null) {
            problem.response().send(response);
        }
    }

    private boolean applies(HttpServletRequest request) {
        if (request.getDispatcherType() != DispatcherType.REQUEST) {
            return false;
        }
        boolean hasKey = request.getHeader(HeaderNames.IDEMPOTENCY_KEY) != null;
        if (request.getMethod().equals("POST") || request.getMethod().equals("PATCH")) {
            return hasKey || keyRequired;
        }
        // Seawall's client says so when it repeats another method on the strength of its key.
        return hasKey && HeaderNames.TRUE.equals(request.getHeader(HeaderNames.ENFORCE_KEY));
    }

    private @Nullable KeyProblem enforce(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String key = keyOf(request);
        if (key == null) {
            return KeyProblem.BAD_KEY;
        }
        String who = caller.apply(request);
        if (who == null || who.isEmpty()) {
            return KeyProblem.NO_CALLER;
        }
        if (BufferedRequest.hasType(request, "multipart/")) {
            return KeyProblem.MULTIPART;
        }
        BufferedRequest buffered = BufferedRequest.read(request, maxBodyBytes);
        if (buffered == null) {
            return KeyProblem.TOO_LARGE;
        }
        var claim = new KeyClaim(table, KeyTable.Request.of(who, key, buffered.payload()), claimTime);
        KeyTable.Earlier earlier;
        try {
            earlier = claim.take();
        } catch (SQLException e) {
            if (!SqlStates.mayPass(e)) {
                throw new ServletException(e.getMessage(), e);
            }
            LOG.log(System.Logger.Level.DEBUG, "An idempotency key could not be claimed", e);
            return SqlStates.isConflict(e) ? KeyProblem.IN_PROGRESS : KeyProblem.UNAVAILABLE;
        }
        if (earlier == null) {
            run(claim, buffered, response, chain);
            return null;
        }
        return replay(earlier, response);
    }

    /** The header is a quoted string by its specification, and bare in most clients. */
    private static @Nullable String keyOf(HttpServletRequest request) {
        List<String> values = Collections.list(request.getHeaders(HeaderNames.IDEMPOTENCY_KEY));
        if (values.size() != 1) {
            return null;
        }
        String value = values.get(0).strip();
        boolean quoted = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
        String key = quoted ? value.substring(1, value.length() - 1) : value;
        return !key.isEmpty()
                        && key.length() <= Identifiers.LONGEST
                        && key.chars().allMatch(c -> c >= ' ' && c <= '~')
                ? key
                : null;
    }

    private static @Nullable KeyProblem replay(KeyTable.Earlier earlier, HttpServletResponse response)
            throws IOException {
        if (!earlier.samePayload()) {
            return KeyProblem.REUSED;
        }
        byte[] answer = earlier.answer();
        if (answer == null && !earlier.abandoned()) {
            return KeyProblem.IN_PROGRESS;
        }
        response.setHeader(HeaderNames.IDEMPOTENCY_REPLAYED, HeaderNames.TRUE);
        response.setHeader(HeaderNames.RETRY, HeaderNames.RETRY_NO); // it would get the same again
        (answer == null ? KeyProblem.CUT_OFF.response() : StoredResponse.decode(answer)).send(response);
        return null;
    }

    private void run(KeyClaim claim, BufferedRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        WorkScope scope = WorkScope.current();
        RecordedResponse recorded;
        try (Registration attached = scope.attach()) {
            recorded = new RecordedResponse(response, maxBodyBytes);
            chain.doFilter(request, recorded);
            int status = recorded.getStatus();
            StoredResponse stored = recorded.toStore();
            claim.end((status == 429 || status == 503) && scope.mayRepeat() ? null : stored);
        } catch (Throwable thrown) {
            boolean refused = Causes.find(thrown, GuardException.class) instanceof CallRejectedException;
            claim.end(refused && scope.mayRepeat() ? null : KeyProblem.FAILED.response());
            throw thrown;
        }
        recorded.send();
    }

    /** Builds an {@link IdempotencyFilter}. */
    public static final class Builder {
        private final IdempotencyKeys keys;
        private Function<HttpServletRequest, @Nullable String> caller = Builder::principal;
        private boolean keyRequired;
        private int maxBodyBytes = 1 << 20;
        private Duration claimTime = ofSeconds(30);

        private Builder(IdempotencyKeys keys) {
            this.keys = keys;
        }

        private static @Nullable String principal(HttpServletRequest request) {
            Principal user = request.getUserPrincipal();
            return user == null ? null : user.getName();
        }

        /**
         * Says whose key it is, in at most 255 characters; the default is the name of the request's principal. It must
         * be authenticated, or one caller could read another's response. A key with no caller gets 403.
         */
        public Builder caller(Function<HttpServletRequest, @Nullable String> identity) {
            caller = requireNonNull(identity, "identity");
            return this;
        }

        /** Answers a POST or PATCH that has no key with 400. By default it passes through. */
        public Builder requireKey() {
            keyRequired = true;
            return this;
        }

        /**
         * Limits the bodies, to 1 MiB by default and 4 MiB at most. A larger request gets 413. A larger response is sent
         * but not stored, and its repeats get 410.
         */
        public Builder maxBodyBytes(int bytes) {
            maxBodyBytes = Require.between(1, 4 << 20, bytes, "The idempotency filter's body limit");
            return this;
        }

        /**
         * Sets how long a key stays in progress after its process has died or lost the database; the default is 30 s. A
         * running handler's claim is renewed.
         */
        public Builder claimTime(Duration time) {
            if (time.compareTo(ofMillis(100)) < 0) {
                throw new IllegalArgumentException(
                        "The idempotency filter's claim time must be at least 100 ms, but is " + time);
            }
            claimTime = time;
            return this;
        }

        /** Returns the filter. */
        public IdempotencyFilter build() {
            return new IdempotencyFilter(this);
        }
    }
}
