package dev.seawall.benchmarks.overload;

import static java.util.Objects.requireNonNull;

import dev.seawall.TimeSource;
import dev.seawall.benchmarks.spring.Applications;
import dev.seawall.spi.Admission;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** A WebFlux application on Reactor Netty. Work that has been handed to a pool goes on after its request has ended. */
public final class WebFluxHost implements Host {
    private WebFluxHost() {}

    public static boolean meetsEveryTarget() throws Exception {
        Report report = new Report();
        new ServerRuns(report, List.of(new WebFluxHost())).run();
        return report.allMet();
    }

    @Override
    public String name() {
        return "WEBFLUX";
    }

    @Override
    public Container.Running serve(Traffic traffic, Defence defence) {
        ExecutorService workers = Executors.newFixedThreadPool(traffic.workers());
        WebFilter pages = (exchange, chain) -> work(traffic, exchange, workers);
        WebFilter handler = defence == Defence.NETFLIX
                ? behind(
                        defence.simulated(traffic, 0).create(traffic, 0, Runnable::run, TimeSource.system()),
                        traffic,
                        pages)
                : pages;
        SpringApplicationBuilder builder = Applications.of(WebApplicationType.REACTIVE)
                .initializers((GenericApplicationContext beans) -> {
                    beans.registerBean(NettyReactiveWebServerFactory.class, () -> new NettyReactiveWebServerFactory());
                    // Closing an application would otherwise stop the event loops of those that run beside it.
                    beans.registerBean(ReactorResourceFactory.class, () -> {
                        ReactorResourceFactory own = new ReactorResourceFactory();
                        own.setUseGlobalResources(false);
                        return own;
                    });
                    beans.registerBean("pages", WebFilter.class, () -> handler);
                });
        if (defence == Defence.SEAWALL) {
            builder.properties("seawall.shedder.max-limit=10000"); // the default, which turns admission on
            if (traffic.deadline() != Traffic.Deadline.NONE) {
                builder.properties("seawall.default-deadline="
                        + traffic.patienceAsDuration().toMillis() + "ms");
            }
            traffic.pages().stream()
                    .filter(Page::critical)
                    .forEach(page -> builder.properties(
                            "seawall.routes[/" + page.name() + "/**].priority=critical",
                            "seawall.routes[/" + page.name() + "/**].deadline="
                                    + Math.round(1000 * traffic.patienceFor(page)) + "ms"));
        }
        ConfigurableApplicationContext application = builder.run();
        return new Container.Running(Applications.portOf(application), () -> {
            workers.shutdownNow();
            application.close();
        });
    }

    private static Page pageOf(Traffic traffic, ServerWebExchange exchange) {
        return PageServlet.pageOf(traffic, exchange.getRequest().getPath().value());
    }

    private static Mono<Void> work(Traffic traffic, ServerWebExchange exchange, ExecutorService workers) {
        Page page = pageOf(traffic, exchange);
        long cost = Long.parseLong(requireNonNull(exchange.getRequest().getURI().getQuery()));
        long limit = traffic.deadline() == Traffic.Deadline.OBEYED
                ? (long) (1e9 * traffic.patienceFor(page))
                : Long.MAX_VALUE;
        exchange.getResponse().setStatusCode(cost > limit ? HttpStatus.GATEWAY_TIMEOUT : HttpStatus.OK);
        long takes = Math.min(cost, limit);
        return page.pool() == Page.NO_POOL
                ? Mono.delay(Duration.ofNanos(takes)).then()
                : Mono.fromFuture(CompletableFuture.runAsync(() -> LockSupport.parkNanos(takes), workers), true);
    }

    /** For a limiter that never makes a request wait. */
    private static WebFilter behind(SimulatedServer.Filter limiter, Traffic traffic, WebFilter pages) {
        return (exchange, chain) -> {
            CompletableFuture<Admission> answer = limiter.admit(pageOf(traffic, exchange));
            if (answer.isCompletedExceptionally()) {
                exchange.getResponse().setStatusCode(HttpStatus.SERVICE_UNAVAILABLE);
                return Mono.empty();
            }
            return pages.filter(exchange, chain)
                    .doOnSuccess(done -> answer.join().succeeded())
                    .doOnCancel(answer.join()::timedOut);
        };
    }
}
