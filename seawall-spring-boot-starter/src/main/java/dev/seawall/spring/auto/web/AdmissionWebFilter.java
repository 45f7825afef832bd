package dev.seawall.spring.auto.web;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.reactor.ReactorCallContext;
import dev.seawall.servlet.internal.AdmissionProblem;
import dev.seawall.servlet.internal.CallerHeaders;
import dev.seawall.servlet.internal.RouteTable;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.Admission;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.http.HttpCall;
import dev.seawall.spring.TrustedCallers;
import java.time.Duration;
import org.springframework.core.Ordered;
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
    /** A guard inside ends at the deadline too, and its fallback should be the answer. */
    private static final Duration TIME_FOR_A_FALLBACK = Duration.ofMillis(150);

    private final LoadShedder shedder;
    private final RouteTable routes;
    private final ActuatorPaths actuator;
    private final TrustedCallers trusted;

    AdmissionWebFilter(LoadShedder shedder, RouteTable routes, ActuatorPaths actuator, TrustedCallers trusted) {
        this.shedder = shedder;
        this.routes = routes;
        this.actuator = actuator;
        this.trusted = trusted;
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
        RouteTable.Route route = routes.find(method, path);
        if (route.exempt() || actuator.include(path)) {
            return chain.filter(exchange);
        }
        String name = routes.nameOf(route, method, path);
        CallContext own = routes.applyTo(CallContext.empty(), route).withRoute(name);
        CallContext context = trusted.include(exchange)
                ? CallerHeaders.applyTo(own, exchange.getRequest().getHeaders()::getFirst)
                : own;
        return Mono.using(
                () -> shedder.admitAsync(context, name, 0),
                place -> Mono.fromFuture(place, true)
                        .onErrorResume(
                                GuardException.class,
                                refusal -> answer(
                                                refusal instanceof CallTimeoutException
                                                        ? AdmissionProblem.OUT_OF_TIME
                                                        : AdmissionProblem.SHED,
                                                exchange.getResponse())
                                        .then(Mono.empty()))
                        .flatMap(admission -> serve(exchange, chain, context, admission)),
                place -> { // also when the client goes just as the place is given
                    if (!place.cancel(false) && !place.isCompletedExceptionally()) {
                        place.join().ignore();
                    }
                });
    }

    private static Mono<Void> serve(
            ServerWebExchange exchange, WebFilterChain chain, CallContext admitted, Admission admission) {
        ServerHttpResponse response = exchange.getResponse();
        WorkScope scope = WorkScope.forRequest();
        CallContext context;
        try (Registration outer = admitted.attach();
                Registration inner = scope.attach()) {
            context = CallContext.current();
        }
        response.beforeCommit(() -> Mono.fromRunnable(() -> {
            if (HttpCall.isFailure(statusOf(response)) && !scope.mayRepeat()) {
                response.getHeaders().set(HeaderNames.RETRY, HeaderNames.RETRY_NO);
            }
        }));
        Mono<Void> handled = subscribedIn(context, Mono.defer(() -> chain.filter(exchange)))
                .contextWrite(ReactorCallContext.of(context));
        return context.remaining()
                .map(left -> handled.timeout(
                        left.plus(TIME_FOR_A_FALLBACK),
                        Mono.error(
                                () -> new CallTimeoutException("request", CallTimeoutException.DEADLINE, left, null))))
                .orElse(handled)
                .doOnSuccess(done -> {
                    if (statusOf(response) < 400) {
                        admission.succeeded();
                    } else if (statusOf(response) == 504 || context.isExpired()) {
                        admission.timedOut();
                    }
                })
                .onErrorResume(thrown -> {
                    if (Causes.find(thrown, CallTimeoutException.class) != null) {
                        admission.timedOut();
                    }
                    GuardException escaped = Causes.find(thrown, GuardException.class);
                    return escaped == null || response.isCommitted()
                            ? Mono.error(thrown)
                            : answer(AdmissionProblem.escaped(escaped), response);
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

    private static Mono<Void> answer(AdmissionProblem problem, ServerHttpResponse response) {
        response.setRawStatusCode(problem.status());
        response.getHeaders().clearContentHeaders();
        problem.addHeaders(response.getHeaders()::set);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(problem.body())));
    }
}
