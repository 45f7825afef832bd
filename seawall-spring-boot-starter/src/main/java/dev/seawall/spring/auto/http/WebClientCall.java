package dev.seawall.spring.auto.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.GuardException;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.http.internal.JdkHostHeader;
import dev.seawall.internal.Causes;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.reactor.GuardOperator;
import dev.seawall.reactor.ReactorCallContext;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.http.HttpAttempt;
import dev.seawall.spi.http.HttpCall;
import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.BodyExtractors;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One request of a {@code WebClient}, through all of its attempts. To the guard, each is a stream of the response's head
 * and then its body, so the deadline and the permit cover both.
 */
final class WebClientCall extends CallAdapter<Object> {
    private record Head(ClientResponse response, Verdict verdict) {}

    /** Holds an attempt's response as it came, before any filter has made an exception of it. */
    private static final String RAW_RESPONSE = WebClientCall.class.getName();

    private volatile Map.@Nullable Entry<Throwable, Verdict> thrownForAResponse;
    private final ClientRequest request;
    private final ExchangeFunction next;
    private final HttpCall call;
    private final RecordedInserter body;

    private WebClientCall(ClientRequest request, ExchangeFunction next, HttpCall call) {
        super(traitsOf(call, request));
        this.request = request;
        this.next = next;
        this.call = call;
        this.body = new RecordedInserter(request.body());
    }

    /** A second attempt at the same time would read the body's source again. */
    private static CallTrait[] traitsOf(HttpCall call, ClientRequest request) {
        return request.body().equals(BodyInserters.empty())
                ? call.traits()
                : new CallTrait[] {CallTrait.REPEATABLE, CallTrait.NOT_HEDGED};
    }

    static Mono<ClientResponse> exchange(ClientRequest request, ExchangeFunction next, GuardChooser guards) {
        return Mono.deferContextual(view -> {
            try (Registration attached = ReactorCallContext.from(view).attach()) {
                HttpGuard guard = guards.guardFor(request.url(), true);
                return guard == null
                        ? next.exchange(request)
                        : new WebClientCall(
                                        request,
                                        next,
                                        guard.begin(
                                                request.method().name(),
                                                request::url,
                                                SpringHeaders.reader(request.headers())))
                                .through(guard);
            } catch (IOException refused) {
                return Mono.error(failureOf(request, refused));
            }
        });
    }

    @SuppressWarnings("unchecked")
    static Mono<ClientResponse> reportResponse(ClientRequest request, ExchangeFunction next) {
        return request.attributes().get(RAW_RESPONSE) instanceof AtomicReference<?> raw
                ? next.exchange(request).doOnNext(((AtomicReference<ClientResponse>) raw)::set)
                : next.exchange(request);
    }

    private Mono<ClientResponse> through(HttpGuard http) {
        Guard guard = http.guardFor(request::url);
        GuardOperator<Object> operator = GuardOperator.of(guard).withOperation(Operation.of(this));
        return Flux.deferContextual(view -> attempt(ReactorCallContext.from(view)))
                .transform(http.streamIdleTimeout()
                        .map(operator::withStreamIdleTimeout)
                        .orElse(operator))
                .switchOnFirst(
                        (first, all) -> {
                            if (!(first.get() instanceof Head head)) {
                                return all.cast(ClientResponse.class);
                            }
                            if (head.verdict().is(Verdict.PENDING)) { // its 409 would read as "not done"
                                return all.take(1)
                                        .then(Mono.<ClientResponse>error(() -> failureOf(
                                                request, HttpCall.stillPending(guard, SocketTimeoutException::new))));
                            }
                            return Mono.just(head.response()
                                    .mutate()
                                    .body(unguarded -> all.skip(1).cast(DataBuffer.class))
                                    .build());
                        },
                        false)
                .singleOrEmpty()
                .onErrorMap(GuardException.class, ended -> failureOf(request, ended));
    }

    private Flux<Object> attempt(CallContext context) {
        HttpAttempt attempt;
        ReplicaUse replica;
        try (Registration attached = context.attach()) {
            attempt = call.beginAttempt();
            replica = requireNonNull(CoreAccess.get().currentReplicaUse());
        }
        URI address;
        try {
            address = attempt.replicaUrl(false).orElse(request.url());
        } catch (IOException noReplica) {
            attempt.wasNeverSent();
            return Flux.error(failureOf(request, noReplica));
        }
        AtomicReference<@Nullable ClientResponse> raw = new AtomicReference<>();
        // This is the only place that gives an attempt its address. A load balancer's filter may still replace it.
        ClientRequest copy = ClientRequest.from(request)
                .url(address)
                .attribute(RAW_RESPONSE, raw)
                .attribute(ReplicaUse.class.getName(), replica) // for a load balancer, which may choose on any thread
                .headers(headers -> attempt.headers().forEach(headers::set))
                .body(attempt.host().isEmpty() ? body : withHost(attempt.host().get(), attempt))
                .build();
        AtomicReference<@Nullable Flux<DataBuffer>> unread = new AtomicReference<>();
        return Mono.defer(() -> next.exchange(copy))
                .doOnError(failure -> {
                    ClientResponse response = raw.get();
                    if (response != null) {
                        thrownForAResponse = Map.entry(failure, judge(response, attempt));
                    } else if (!body.wasUsed() && Causes.isFailureToConnect(failure)) {
                        attempt.wasNeverSent();
                    }
                })
                .flatMapMany(response -> {
                    unread.set(JdkConnectorBody.cancellable(response.body(BodyExtractors.toDataBuffers())));
                    return Flux.<Object>just(new Head(response, judge(response, attempt)))
                            .concatWith(Flux.defer(() -> take(unread)));
                })
                // Only a subscriber can close the connection without reading it. This must happen before the connector
                // hears of the cancel, since that would read the body to its end.
                .doOnCancel(() -> take(unread)
                        .subscribe(DataBufferUtils::release, ignored -> {})
                        .dispose());
    }

    /** Only the connector's own request shows which client it is. */
    private BodyInserter<?, ClientHttpRequest> withHost(String host, HttpAttempt attempt) {
        return (message, context) -> {
            if (JdkHostHeader.CAN_BE_SET || !message.getClass().getSimpleName().equals("JdkClientHttpRequest")) {
                message.getHeaders().set(HttpHeaders.HOST, host);
            } else {
                attempt.cannotSetHost(JdkHostHeader.PROPERTY);
            }
            return body.insert(message, context);
        };
    }

    private static Flux<DataBuffer> take(AtomicReference<@Nullable Flux<DataBuffer>> unread) {
        return Objects.requireNonNullElse(unread.getAndSet(null), Flux.empty());
    }

    private static Verdict judge(ClientResponse response, HttpAttempt attempt) {
        return attempt.judge(
                response.statusCode().value(),
                SpringHeaders.reader(response.headers().asHttpHeaders()));
    }

    private static WebClientRequestException failureOf(ClientRequest request, Throwable cause) {
        return new WebClientRequestException(cause, request.method(), request.url(), request.headers());
    }

    @Override
    public Verdict judgeResult(Object first) {
        return first instanceof Head head ? head.verdict() : Verdict.SUCCESS;
    }

    @Override
    public Verdict judgeException(Exception thrown) {
        Map.Entry<Throwable, Verdict> known = thrownForAResponse;
        return known != null
                        && known.getKey().equals(thrown)
                        && !known.getValue().is(Verdict.SUCCESS)
                ? known.getValue()
                : HttpCall.judge(thrown);
    }

    @Override
    public @Nullable String route() {
        return call.route();
    }

    @Override
    public boolean canRepeatNow() {
        return body.canBeRepeated();
    }

    @Override
    public boolean discard(Object unseen) {
        if (unseen instanceof DataBuffer bytes) {
            DataBufferUtils.release(bytes);
        }
        return true;
    }
}
