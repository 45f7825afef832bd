package dev.seawall.feign;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.spi.http.HttpGuard;
import feign.AsyncClient;
import feign.Capability;
import feign.Client;
import feign.Request;
import feign.Retryer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Puts Feign's calls behind a {@link Guard}: give it to the builder's {@code addCapability}. It guards whichever client the
 * builder has, and keeps Feign's {@link Retryer} from repeating what the guard has decided on.
 *
 * <p>The deadline covers the response body. A timeout or a refusal reaches the caller as Feign's exception for an
 * {@link java.io.IOException}, whose own cause is the guard's exception.
 *
 * <p>With the {@code okhttp} client, a fresh response in the cache is served even while the guard refuses calls, unless
 * a load balancer stands between them.
 *
 * <p>Guarding only the client underneath is not enough, because the {@code Retryer} would repeat its requests, and the
 * {@code java11} client would replace a {@code GuardedHttpClient} with a plain copy. Seawall logs a warning if it sees
 * either. If both Feign and its client are guarded, each request is guarded once, by Feign's guard. Give both the same
 * {@code HttpGuard}; a {@code GuardedHttpClient} returns its own from {@code httpGuard()}.
 *
 * <p>On the module path, open the package of Feign's client to {@code dev.seawall.feign}, for example with
 * {@code --add-opens feign.core/feign=dev.seawall.feign}, and add the module {@code dev.seawall.apache} for the
 * {@code hc5} client or {@code dev.seawall.okhttp} for the {@code okhttp} client.
 *
 * <h2>The default client</h2>
 *
 * <p>Feign's default client is {@code HttpURLConnection}, which gives the guard the least control.
 *
 * <ul>
 *   <li>It silently sends a POST again if no response comes, unless the request is streamed. So a POST that has no
 *       body, or that the client was told to buffer, is streamed too. One with no body gains {@code Content-Length: 0},
 *       and an empty {@code Content-Type}. As with Feign's other POSTs, a 401 then has no body and is not given to a
 *       {@code java.net.Authenticator}. With {@code -Dsun.net.http.retryPost=false} the POST is left as it was.
 *   <li>It sends a GET once more if its connection is dropped. The guard sees that as one attempt.
 *   <li>It follows a GET's redirect by itself. Without the agent, a connect that then hangs can take one more timeout.
 *   <li>It turns a GET with a body into a POST, so that request is not retried.
 *   <li>Nothing can close it under a blocked read of the body. Such a read is made on a helper thread, so that the
 *       caller and the permit are free at the deadline. The socket closes when the read ends, which is one more timeout
 *       later at most.
 * </ul>
 */
public final class GuardedFeign implements Capability {
    private final Function<Request, @Nullable HttpGuard> guardFor;

    private GuardedFeign(Function<Request, @Nullable HttpGuard> guardFor) {
        this.guardFor = guardFor;
    }

    /** Returns the capability that calls through this guard. */
    public static GuardedFeign of(Guard guard) {
        return of(HttpGuard.of(guard));
    }

    /** Returns the capability that calls through this guard, with its options. */
    public static GuardedFeign of(HttpGuard guard) {
        requireNonNull(guard, "guard");
        return new GuardedFeign(request -> guard);
    }

    /**
     * Returns a capability that asks for each request's guard, and leaves the request alone where the answer is null. The
     * Feign client's name is {@code request.requestTemplate().feignTarget().name()}. The function may be asked more than
     * once for a request.
     */
    public static GuardedFeign choosing(Function<Request, @Nullable HttpGuard> guardFor) {
        return new GuardedFeign(requireNonNull(guardFor, "guardFor"));
    }

    /**
     * Returns a client like this one that a guard further out can stop, and keep from sending a request twice. The
     * capability does this to the builder's own client. Call it for a client that another hides, such as a load balancer.
     * A client that is none of Feign's default, hc5, okhttp and java11 is returned as it is.
     */
    public static Client stoppable(Client client) {
        return StoppableClients.of(requireNonNull(client, "client"));
    }

    @Override
    public Client enrich(Client client) {
        return new GuardedClient(stoppable(client), guardFor);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return new RestrainedRetryer(retryer, guardFor);
    }

    /** Refuses to build an {@code AsyncFeign}, whose calls would only look guarded. */
    @Override
    public AsyncClient<Object> enrich(AsyncClient<Object> client) {
        throw new UnsupportedOperationException("GuardedFeign does not guard AsyncFeign. Give AsyncFeign a client from"
                + " GuardedOkHttp.wrap, and Retryer.NEVER_RETRY, instead");
    }
}
