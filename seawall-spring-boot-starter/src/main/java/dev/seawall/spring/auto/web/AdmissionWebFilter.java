package dev.seawall.spring.auto.web;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.reactor.ReactorCallContext;
import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.AdmissionRules;
import dev.seawall.spi.server.IncomingRequest;
import dev.seawall.spi.server.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** Gives each request its priority and deadline, in Reactor's context, and admits or sheds it without blocking. */
final class AdmissionWebFilter implements WebFilter, Ordered {
    /** A handler is cancelled this long after its deadline, so that the fallback of a guard inside it can still answer. */
    private static final Duration TIME_FOR_A_FALLBACK = Duration.ofMillis(150);

    private final AdmissionRules<ServerWebExchange> rules;
    private final ActuatorPaths actuator;
    private final WebFilter aroundRefusals;

    AdmissionWebFilter(AdmissionRules<ServerWebExchange> rules, ActuatorPaths actuator, WebFilter aroundRefusals) {
        this.aroundRefusals = aroundRefusals;
        this.rules = rules;
        this.actuator = actuator;
    }

    @Override
    public int getOrder() {
        return ServletConfiguration.ORDER;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        String method = exchange.getRequest().getMethod().name();
        String[] path = exchange.getRequest().getPath().pathWithinApplication().elements().stream()
                .filter(PathContainer.PathSegment.class::isInstance)
                .map(segment -> ((PathContainer.PathSegment) segment).valueToMatch())
                .toArray(String[]::new);
        IncomingRequest incoming = actuator.include(path)
                ? null
                : rules.beginHttp(
                        exchange, method, path, exchange.getRequest().getHeaders()::getFirst, CallContext.empty());
        if (incoming == null) {
            return chain.filter(exchange);
        }
        return Mono.using(
                () -> incoming.admitAsync(0),
                place -> Mono.fromFuture(place, true)
                        .thenReturn(incoming)
                        .onErrorResume(
                                GuardException.class,
                                refused -> aroundRefusals
                                        .filter(exchange, same -> {
                                            exchange.getResponse().getHeaders().set(HeaderNames.REFUSED_METHOD, method);
                                            return answer(Refusal.ofAdmission(refused), exchange.getResponse());
                                        })
                                        .then(Mono.empty()))
                        .flatMap(admitted -> serve(exchange, chain, admitted)),
                place -> {
                    place.cancel(false);
                    incoming.finish();
                });
    }

    private static Mono<Void> serve(ServerWebExchange exchange, WebFilterChain chain, IncomingRequest incoming) {
        ServerHttpResponse response = exchange.getResponse();
        CallContext context = incoming.context();
        response.beforeCommit(() -> Mono.fromRunnable(() -> {
            if (incoming.forbidsRetry(statusOf(response))) {
                response.getHeaders().set(HeaderNames.RETRY, HeaderNames.RETRY_NO);
            }
            if (response.getHeaders().getFirst(HeaderNames.REFUSED) != null) {
                response.getHeaders().set(HeaderNames.REFUSED_METHOD, HeaderNames.NONE);
            }
            if (statusOf(response) < 400) {
                incoming.leftThread();
                incoming.responseBegan();
                incoming.endDeadline();
            }
        }));
        Mono<Void> handled = subscribedIn(context, Mono.defer(() -> chain.filter(exchange)))
                .contextWrite(ReactorCallContext.of(context));
        return context.remaining()
                .map(left -> handled.timeout(
                        whenExpired(context, left.plus(TIME_FOR_A_FALLBACK)),
                        Mono.error(
                                () -> new CallTimeoutException("request", CallTimeoutException.DEADLINE, left, null))))
                .orElse(handled)
                .doOnSuccess(done -> incoming.releasePlace(statusOf(response)))
                .onErrorResume(thrown -> {
                    Refusal refusal = incoming.onThrown(thrown);
                    incoming.releasePlace(500);
                    incoming.finish();
                    return refusal == null || response.isCommitted() ? Mono.error(thrown) : answer(refusal, response);
                });
    }

    /** Reactor's own scheduler would wake one of its threads for each request. */
    private static Mono<Boolean> whenExpired(CallContext context, Duration after) {
        TimeSource time = TimeSource.system();
        return Mono.create(sink -> {
            Registration timer = time.runAt(Nanos.plus(time.nanoTime(), Nanos.of(after)), () -> {
                if (context.isExpired()) {
                    sink.success(true);
                }
            });
            sink.onDispose(timer::close);
        });
    }

    /** A handler that runs before the first switch of threads can then ask {@code CallContext.current()} too. */
    private static Mono<Void> subscribedIn(CallContext context, Mono<Void> source) {
        return new reactor.core.publisher.MonoOperator<Void, Void>(source) {
            @Override
            public void subscribe(CoreSubscriber<? super Void> subscriber) {
                try (Registration attached = context.attach()) {
                    source.subscribe(subscriber);
                }
            }
        };
    }

    private static int statusOf(ServerHttpResponse response) {
        HttpStatusCode status = response.getStatusCode();
        return status == null ? 200 : status.value();
    }

    private static Mono<Void> answer(Refusal refusal, ServerHttpResponse response) {
        response.setRawStatusCode(refusal.status());
        HttpHeaders headers = response.getHeaders();
        List<String> names = new ArrayList<>();
        headers.forEach((name, values) -> names.add(name));
        // An empty list removes a header. The method remove has different signatures in Spring 6 and 7.
        names.stream().filter(Refusal::dropsHeader).forEach(name -> headers.put(name, List.of()));
        refusal.addHeaders(headers::set);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(refusal.body())));
    }
}
