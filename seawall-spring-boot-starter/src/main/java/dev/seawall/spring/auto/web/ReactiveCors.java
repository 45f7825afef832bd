package dev.seawall.spring.auto.web;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.reactive.CorsConfigurationSource;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Applies the application's CORS settings to a refusal: those of its own filter, or else Spring Security's or WebFlux's. */
final class ReactiveCors implements WebFilter {
    private final Supplier<WebFilter> cors;

    ReactiveCors(BeanFactory beans) {
        cors = SingletonSupplier.of(() -> Stream.<WebFilter>concat(
                        beans.getBeanProvider(CorsWebFilter.class).orderedStream(),
                        beans.getBeanProvider(CorsConfigurationSource.class)
                                .orderedStream()
                                .map(CorsWebFilter::new))
                .findFirst()
                .orElseGet(() -> ofMappings(beans.getBeanProvider(HandlerMapping.class)
                        .orderedStream()
                        .toList())));
    }

    /** Looking for the handler sets the headers. That is the whole answer to a preflight request. */
    private static WebFilter ofMappings(List<HandlerMapping> mappings) {
        return (exchange, refusal) -> Flux.fromIterable(mappings)
                .concatMap(mapping -> mapping.getHandler(exchange))
                .hasElements()
                .onErrorReturn(false) // such as a method that the page does not take
                .flatMap(found -> found && CorsUtils.isPreFlightRequest(exchange.getRequest())
                        ? Mono.empty()
                        : refusal.filter(exchange));
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain refusal) {
        return CorsUtils.isCorsRequest(exchange.getRequest())
                ? cors.get().filter(exchange, refusal)
                : refusal.filter(exchange);
    }
}
