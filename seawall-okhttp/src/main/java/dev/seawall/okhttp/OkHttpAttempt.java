package dev.seawall.okhttp;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.Causes;
import dev.seawall.okhttp.internal.NamedReplica;
import dev.seawall.spi.http.HttpCall;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Optional;
import java.util.Set;
import okhttp3.Connection;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/**
 * One attempt. It can be aborted, and it lets OkHttp send the request again only where no guard would have to: when the
 * server has certainly not taken it, or when it is idempotent and a pooled connection had gone stale.
 */
final class OkHttpAttempt {
    /** The statuses after which OkHttp runs its own code or the application's, to make another request. */
    private static final Set<Integer> FOLLOWED_UP = Set.of(300, 301, 302, 303, 307, 308, 401, 407);

    final AttemptWaits waits = new AttemptWaits();

    private final TrackedCall call;
    private final HttpExchange exchange;
    private volatile boolean sending;
    private volatile boolean answered;

    /** Where the request goes, if that is a replica which expects another Host header. */
    private @Nullable HttpUrl replica;

    /** That of the last response from the network, or zero while there is none or another request is under way. */
    private int lastStatus;

    OkHttpAttempt(TrackedCall call, HttpExchange exchange) {
        this.call = call;
        this.exchange = exchange;
    }

    /** The client further out makes a call for each attempt and shows it to nobody, so an abort can cancel it. */
    Response sendJoined(Interceptor.Chain chain, Request request) throws IOException {
        exchange.onAbort(call::abort);
        return proceed(chain, request);
    }

    Response send(Interceptor.Chain chain, Request request) throws IOException {
        exchange.onAbort(this::abort);
        return proceed(chain, request);
    }

    private Response proceed(Interceptor.Chain chain, Request request) throws IOException {
        call.attempt = this;
        sending = true;
        try {
            Response response = FollowUps.restore(toReplica(chain, request));
            answered = true;
            if (lastStatus == 0 && !call.hasBegunToConnect() && CacheLookup.hasAnswered(response)) {
                exchange.wasDecidedByClient();
            }
            return response;
        } catch (NotToBeResent failed) {
            throw failed.failure;
        } catch (IOException | RuntimeException failure) {
            if (isClientsOwn(failure)) {
                exchange.wasDecidedByClient();
            }
            throw failure;
        } finally {
            sending = false;
            if (call.takeBeganToConnect()) {
                exchange.wasNeverSent();
            }
        }
    }

    private Response toReplica(Interceptor.Chain chain, Request request) throws IOException {
        Optional<String> host = exchange.host();
        if (host.isEmpty()) {
            return chain.proceed(request);
        }
        replica = NamedReplica.urlFor(request.url(), host.get());
        return NamedReplica.proceed(chain, request, replica);
    }

    /** It is set on the way to the network, since a redirect to another server would keep a header of the request's own. */
    private Request withHost(Request request) {
        return replica != null
                        && replica.host().equals(request.url().host())
                        && replica.port() == request.url().port()
                ? request.newBuilder()
                        .header("Host", exchange.host().orElseThrow())
                        .build()
                : request;
    }

    /** OkHttp reports the network's failures as IOExceptions, but so may an authenticator. */
    private boolean isClientsOwn(Exception failure) {
        if (Causes.find(failure, IOException.class) == null) {
            return !HttpCall.isFailure(lastStatus);
        }
        return FOLLOWED_UP.contains(lastStatus)
                && call.hearsEvents()
                && !call.hasBegunToConnect()
                && !call.isCancelled();
    }

    boolean isSending() {
        return sending;
    }

    Response sendOnConnection(Interceptor.Chain chain) throws IOException {
        Connection connection = requireNonNull(chain.connection());
        boolean pooled = !call.takeBeganToConnect();
        boolean http1 = connection.protocol() == Protocol.HTTP_1_1 || connection.protocol() == Protocol.HTTP_1_0;
        // A redirect may have turned a POST into a GET.
        boolean idempotent = exchange.isIdempotent() || chain.request().method().equals("GET");
        boolean neverSent = pooled && http1 && !idempotent && StaleConnections.closeIfStale(connection);
        lastStatus = 0;
        waits.useConnection(http1 ? connection.socket() : null);
        try {
            exchange.throwIfAborted();
            waits.beginWait();
            Response response = chain.proceed(withHost(chain.request()));
            lastStatus = response.code();
            return pooled && idempotent && StaleConnections.isIdleNotice(response)
                    ? response
                    : FollowUps.suppress(response);
        } catch (IOException failure) {
            neverSent |= wasTurnedAway(failure);
            throw !waits.isAborted() && (neverSent || (pooled && idempotent)) ? failure : new NotToBeResent(failure);
        } finally {
            waits.endWait();
            if (!call.hearsEvents()) { // nothing will say when the connection goes back to the pool
                waits.disownSockets();
            }
            if (neverSent) {
                exchange.wasNeverSent();
            } else {
                exchange.wasSent();
            }
        }
    }

    /** HTTP/2 has two ways to say that a request was not taken. OkHttp does not export their exceptions. */
    private static boolean wasTurnedAway(IOException failure) {
        return switch (failure.getClass().getSimpleName()) {
            case "ConnectionShutdownException" -> true;
            case "StreamResetException" -> String.valueOf(failure.getMessage()).endsWith("REFUSED_STREAM");
            default -> false;
        };
    }

    private void abort() {
        if (call.isCancelled()) {
            return; // OkHttp has ended the waits, and the body is still the caller's to read
        }
        if (answered && !call.hearsEvents() && call.attempt == this) {
            call.abort();
        }
        waits.abort();
    }

    /** Carries a failure past OkHttp's recovery, which leaves this type alone. */
    private static final class NotToBeResent extends ProtocolException {
        private static final long serialVersionUID = 1L;

        private final IOException failure;

        NotToBeResent(IOException failure) {
            super(failure.toString());
            this.failure = failure;
            initCause(failure);
        }
    }
}
