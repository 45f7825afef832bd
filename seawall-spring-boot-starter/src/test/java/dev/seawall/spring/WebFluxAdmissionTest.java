package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;

import dev.seawall.Priority;
import dev.seawall.shed.LoadShedder;
import dev.seawall.testadmission.HttpAdmissionSuite;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

class WebFluxAdmissionTest extends HttpAdmissionSuite {
    private static ConfigurableApplicationContext app;

    @RestController
    static class Pages {
        @GetMapping("/**")
        public Mono<Void> serve(ServerWebExchange exchange) {
            ServerHttpResponse response = exchange.getResponse();
            HANDLERS_HEADERS.forEach(response.getHeaders()::set);
            if (exchange.getRequest().getHeaders().getFirst("pass-on") != null) {
                response.getHeaders().set("Seawall-Refused", "shed");
            }
            return Mono.fromFuture(handle(header(exchange, "action"))).flatMap(result -> {
                response.setRawStatusCode(result.equals(NOT_FOUND) ? 404 : 200);
                return response.writeWith(Mono.just(response.bufferFactory().wrap(result.getBytes(UTF_8))));
            });
        }

        @Bean
        TrustedCallers trusted() {
            return exchange -> header(exchange, "inside") != null;
        }

        @Bean
        Consumer<WebFluxAdmission> admission() {
            return admission -> admission
                    .priorityBy(exchange -> header(exchange, "batch") == null ? null : Priority.LOW)
                    .deadlineBy(exchange -> header(exchange, "batch") == null ? null : ofMinutes(10))
                    .routeBy(exchange -> header(exchange, "kind"));
        }

        static String header(ServerWebExchange exchange, String name) {
            return exchange.getRequest().getHeaders().getFirst(name);
        }
    }

    @BeforeAll
    static void start() {
        app = Apps.with(Pages.class)
                .web(WebApplicationType.REACTIVE)
                .initializers((GenericApplicationContext context) -> context.registerBean(WebFluxTest.nettyFactory()))
                .properties(
                        "seawall.shedder.fixed-limit=1",
                        "seawall.shedder.max-queued=0",
                        "seawall.default-deadline=" + DEFAULT_DEADLINE.toSeconds() + "s",
                        "seawall.routes[/pay].priority=high",
                        "seawall.routes[/pay].deadline=" + PAY_DEADLINE.toSeconds() + "s",
                        "seawall.routes[/metrics].exempt=true")
                .run();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Override
    protected LoadShedder shedder() {
        return app.getBean(LoadShedder.class);
    }

    @Override
    protected int port() {
        return app.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }
}
