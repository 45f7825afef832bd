package dev.seawall.spi.http;

import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.replica.ReplicaSource;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.WorkScope;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One attempt at a request. Call {@link #judge} or {@link #wasNeverSent()} once at most, on any thread. */
public final class HttpAttempt {
    private final HttpCall call;
    private final WorkScope scope;
    private final @Nullable WorkScope unsafe;
    private final Map<String, String> headers;
    private final @Nullable ReplicaUse replica = CoreAccess.get().currentReplicaUse();
    private @Nullable String host;
    private volatile boolean answeredDirectly;

    HttpAttempt(HttpCall call, WorkScope scope, @Nullable WorkScope unsafe, Map<String, String> headers) {
        this.call = call;
        this.scope = scope;
        this.unsafe = unsafe;
        this.headers = headers;
        if (replica != null) {
            replica.target = call.target;
        }
    }

    /** Returns the headers to set on this attempt's request, in place of any that have the same names. */
    public Map<String, String> headers() {
        return headers;
    }

    /**
     * Chooses a replica, and returns the request's URL there. It is empty if the request is to go where it is addressed.
     *
     * @param keepsNameInTls whether the client can connect to an IP address, and still give TLS the name from {@link #host()}
     * @throws IOException if there is no replica that could take it
     */
    public Optional<URI> replicaUrl(boolean keepsNameInTls) throws IOException {
        ReplicaSource source = replica == null ? null : replica.source();
        if (replica == null || source == null || call.target == null) {
            return Optional.empty();
        }
        ReplicaAddress chosen = ReplicaAddress.choose(call.guard, replica, source, call.target.get(), keepsNameInTls);
        host = chosen == null ? null : chosen.host();
        return Optional.ofNullable(chosen).map(ReplicaAddress::url);
    }

    /** Returns the value for the {@code Host} header, if {@link #replicaUrl} has put an IP address in the place of a name. */
    public Optional<String> host() {
        return Optional.ofNullable(host);
    }

    /** Logs once that the client cannot send {@link #host()} unless this system property is set. */
    public void cannotSetHost(String property) {
        call.guard.sayOnce(
                "sends requests to its replicas' IP addresses, and this client puts the address in the Host header."
                        + " If the server needs its name there, start Java with -D" + property
                        + ", or list the replicas by name.");
    }

    /** Says that no server can have received the request, because no connection was made. Even a POST is then retried. */
    public void wasNeverSent() {
        call.settle(scope);
        if (unsafe != null) {
            unsafe.unsafeWorkHadNoEffect();
        }
        if (replica != null) {
            replica.markNeverLeft();
        }
    }

    /** Says, before {@link #judge}, that the client has followed no redirect. A POST that is shed can then go to another replica. */
    public void wasAnsweredDirectly() {
        answeredDirectly = true;
    }

    /**
     * Returns what a response means, and stops every retry if the server forbids it. If the call ends on a response that
     * is {@link Verdict#PENDING}, report a timeout: its 409 would read as "not done".
     */
    public Verdict judge(int status, HeaderReader responseHeaders) {
        Verdict verdict = ResponseRules.judge(status, responseHeaders, call.settle(scope));
        if (verdict.isFailure() && ResponseRules.forbidsRetry(responseHeaders)) {
            scope.forbidRepeats();
        } else if (verdict.is(Verdict.OVERLOADED) && replica != null && replica.hasReplica()) {
            leaveToAnother(replica, responseHeaders);
        }
        if (verdict.retryAfter().isZero()
                && (!verdict.isFailure() || verdict.is(Verdict.OVER_QUOTA))
                && CoreAccess.get().learnsQuota(call.guard.guard())) {
            Duration spentFor = QuotaHeaders.spentFor(responseHeaders);
            verdict = verdict.withRetryAfter(spentFor);
        }
        return verdict.isFailure() ? verdict.withDetail("status " + status) : verdict;
    }

    /** What was shed may be the GET that a redirect led to, after the POST had been done. */
    private void leaveToAnother(ReplicaUse shedder, HeaderReader responseHeaders) {
        List<String> shedMethod = responseHeaders.valuesOf(HeaderNames.REFUSED_METHOD);
        if (call.isIdempotent()) {
            shedder.markShed();
        } else if (shedMethod.isEmpty() ? answeredDirectly : shedMethod.equals(List.of(call.method))) {
            scope.unsafeWorkHadNoEffect();
            shedder.markShed();
        }
    }
}
