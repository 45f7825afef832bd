package dev.seawall.spi.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HttpGuard.Option;
import dev.seawall.spi.http.ResponseRules.EarlierAttempt;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request, through all of its attempts. */
public final class HttpCall {
    private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");
    private static final Set<String> OTHER_IDEMPOTENT_METHODS = Set.of("PUT", "DELETE");
    private static final Set<String> METHODS_THAT_SERVERS_KEY = Set.of("POST", "PATCH");
    private static final long MAX_MARGIN_MILLIS = 50;

    final String method;

    final HttpGuard guard;
    final @Nullable Supplier<URI> target;
    private final CallContext wholeCall;
    private final boolean idempotent;
    /** Whether the request is safe to repeat only because it has an idempotency key. */
    private final boolean reliesOnKey;

    private final @Nullable String addedKey;
    /** The scope around a request that has been given a key: a repeat from out there would get another key. */
    private final @Nullable WorkScope aroundAddedKey;

    private final AtomicInteger unanswered = new AtomicInteger();

    HttpCall(
            HttpGuard guard,
            String method,
            @Nullable Supplier<URI> target,
            HeaderReader headers,
            CallContext wholeCall) {
        this.target = target;
        this.guard = guard;
        this.method = method;
        this.wholeCall = requireNonNull(wholeCall, "wholeCall");
        boolean byMethod = SAFE_METHODS.contains(method)
                || (!guard.has(Option.RETRY_SAFE_METHODS_ONLY) && OTHER_IDEMPOTENT_METHODS.contains(method));
        boolean hasKey = !byMethod
                && headers.valuesOf(HeaderNames.IDEMPOTENCY_KEY).stream()
                        .limit(1)
                        .anyMatch(key -> !key.isBlank());
        addedKey = !byMethod && !hasKey && guard.has(Option.ADD_IDEMPOTENCY_KEYS)
                ? UUID.randomUUID().toString()
                : null;
        aroundAddedKey = addedKey == null ? null : WorkScope.current();
        reliesOnKey = hasKey || addedKey != null;
        idempotent = byMethod || reliesOnKey;
    }

    /** Returns whether a server may get it twice. */
    public boolean isIdempotent() {
        return idempotent;
    }

    /** Returns whether it needs a body that can be sent again: because it is idempotent, or to go on from a replica that sheds it. */
    public boolean needsBodyCopy() {
        return idempotent || CoreAccess.get().replicasOf(guard.guard()).source() != null;
    }

    /** Returns what its adapter's {@code route()} is to return: the method, the path without its ids, and the host. */
    public @Nullable String route() {
        return target == null ? null : guard.routes.nameOf(method, target.get());
    }

    /** Returns the time that the whole call has left. */
    public Optional<Duration> remaining() {
        return wholeCall.remaining();
    }

    /** Returns what an attempt's exception means: a failure, unless no repeat can mend it, as with a redirect loop. */
    public static Verdict judge(Exception thrown) {
        return ExceptionRules.judge(thrown);
    }

    /** Returns the client's timeout exception, made from a message, for a call that ends on {@link Verdict#PENDING}. */
    public static IOException stillPending(Guard guard, Function<String, IOException> timeout) {
        IOException unknown = timeout.apply("'" + guard.name()
                + "' stopped waiting while the server was still working on the request, so its outcome is unknown;"
                + " send it again with the same Idempotency-Key to get the answer");
        unknown.initCause(new CallTimeoutException(guard.name(), CallTimeoutException.TIMEOUT, guard.timeout(), null));
        return unknown;
    }

    /** Returns the traits for its adapter. Any request may be retried while it has not been sent. */
    public CallTrait[] traits() {
        return idempotent
                ? new CallTrait[] {CallTrait.REPEATABLE}
                : new CallTrait[] {CallTrait.REPEATABLE, CallTrait.NOT_HEDGED};
    }

    /**
     * Begins an attempt. Call it inside the guard, just before sending.
     *
     * @throws CancellationException if the request is unsafe to repeat, and an attempt around it has been given up
     */
    public HttpAttempt beginAttempt() {
        WorkScope scope = WorkScope.current();
        WorkScope unsafe = idempotent ? aroundAddedKey : scope;
        if (unsafe != null && !unsafe.beginUnsafeWork()) {
            throw new CancellationException();
        }
        unanswered.incrementAndGet();
        return new HttpAttempt(this, scope, unsafe, headersFor(CallContext.current()));
    }

    private Map<String, String> headersFor(CallContext attempt) {
        Map<String, String> headers = new LinkedHashMap<>();
        boolean sendsContext = !guard.has(Option.NO_CONTEXT_HEADERS);
        if (sendsContext && guard.idleTimeout == 0) { // A server would end a long-lived stream at the deadline.
            // A server that gave up with this attempt would store its failure, and each later attempt would get that.
            (reliesOnKey ? wholeCall : attempt)
                    .remaining()
                    .ifPresent(left -> headers.put(HeaderNames.TIMEOUT_MS, lessMargin(left)));
        }
        if (sendsContext && attempt.hasPriority()) {
            headers.put(HeaderNames.PRIORITY, attempt.priority().name().toLowerCase(Locale.ROOT));
        }
        if (sendsContext && reliesOnKey && !METHODS_THAT_SERVERS_KEY.contains(method)) {
            headers.put(HeaderNames.ENFORCE_KEY, HeaderNames.TRUE);
        }
        if (addedKey != null) {
            headers.put(HeaderNames.IDEMPOTENCY_KEY, addedKey);
        }
        return headers;
    }

    /** The server is given a little less time than is left, so that its own timeout response can still arrive. */
    private static String lessMargin(Duration left) {
        long millis = left.toMillis();
        return Long.toString(Math.max(1, millis - Math.min(MAX_MARGIN_MILLIS, millis / 10)));
    }

    /** Notes that an attempt has been answered or was never sent, and returns what the others may have left behind. */
    EarlierAttempt settle(WorkScope attempt) {
        boolean anyUnanswered = unanswered.decrementAndGet() > 0;
        if (!reliesOnKey) {
            return EarlierAttempt.NONE;
        }
        if (anyUnanswered) {
            return EarlierAttempt.UNANSWERED;
        }
        return attempt.isRepeat() ? EarlierAttempt.MADE : EarlierAttempt.NONE;
    }

    /** Returns whether a response with this status is a failure, which only the guard may retry. */
    public static boolean isFailure(int status) {
        return status / 100 == 5 || status == 408 || status == 429;
    }
}
