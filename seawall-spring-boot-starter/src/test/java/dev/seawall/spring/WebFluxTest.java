package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.CallContext;
import dev.seawall.CircuitBreaker;
import dev.seawall.config.SeawallConfig;
import dev.seawall.shed.LoadShedder;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Admission on Reactor Netty, and the gateway's CircuitBreaker filter behind it. */
class WebFluxTest {
    private static final Backend BACKEND = new Backend();
    private static ConfigurableApplicationContext app;
    private static LoadShedder shedder;

    @RestController
    static class Pages {
        private final WebClient client;

        Pages(WebClient.Builder builder) {
            client = builder.baseUrl(BACKEND.url()).build();
        }

        @PostMapping("/checkout")
        public Mono<String> checkout(@RequestBody String order) {
            return client.get().uri("/" + order).retrieve().bodyToMono(String.class);
        }

        @GetMapping("/priority")
        public String priority() {
            return CallContext.current().priority().name();
        }

        @GetMapping({"/hangs", "/hangs/briefly"})
        public Mono<String> hangs() {
            return Mono.never();
        }

        @GetMapping("/fallback")
        public String fallback(ServerWebExchange exchange) {
            return "sorry: " + exchange.getRequest().getHeaders().getFirst("Execution-Exception-Type");
        }

        @Bean
        static TrustedCallers trusted() {
            return exchange -> exchange.getRequest().getHeaders().getFirst("Inside") != null;
        }

        @Bean
        static RouteLocator routes(RouteLocatorBuilder routes) {
            return routes.routes()
                    .route(route -> route.path("/with/**")
                            .filters(filters -> filters.circuitBreaker(breaker -> breaker.setName("quick")
                                    .setFallbackUri("forward:/inner")
                                    .addStatusCode("503")))
                            .uri(BACKEND.url()))
                    .route(route -> route.path("/inner")
                            .filters(filters -> filters.fallbackHeaders(headers -> {}))
                            .uri("forward:/fallback"))
                    .route(route -> route.path("/without/**")
                            .filters(filters -> filters.circuitBreaker(breaker -> breaker.setName("quick")))
                            .uri(BACKEND.url()))
                    .route(route -> route.path("/retrying/**")
                            .filters(filters -> filters.circuitBreaker(breaker -> breaker.setName("retrying")
                                    .setFallbackUri("forward:/fallback")
                                    .addStatusCode("503")))
                            .uri(BACKEND.url()))
                    .build();
        }
    }

    @BeforeAll
    static void start() {
        app = Apps.with(Pages.class)
                .web(WebApplicationType.REACTIVE)
                .initializers((org.springframework.context.support.GenericApplicationContext context) ->
                        context.registerBean(nettyFactory()))
                .properties(
                        "spring.cloud.gateway.server.webflux.enabled=true",
                        "management.endpoints.web.base-path=/",
                        "management.endpoints.web.exposure.include=health,metrics",
                        "seawall.shedder.fixed-limit=2",
                        "seawall.shedder.max-queued=0",
                        "seawall.routes[POST /checkout].priority=critical",
                        "seawall.routes[POST /checkout].deadline=30s",
                        "seawall.routes[/hangs/briefly].deadline=100ms",
                        "seawall.dependencies.backend.url=" + BACKEND.url(),
                        "seawall.dependencies.backend.timeout=25s",
                        "seawall.dependencies.retrying.timeout=1m",
                        "seawall.dependencies.retrying.retry=3",
                        "seawall.dependencies.quick.timeout=500ms")
                .run();
        shedder = app.getBean(LoadShedder.class);
    }

    /** Boot would prefer Tomcat, which is on the class path too. */
    static Class<?> nettyFactory() {
        String inBoot3 = "org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory";
        return ClassUtils.resolveClassName(
                ClassUtils.isPresent(inBoot3, null)
                        ? inBoot3
                        : "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory",
                null);
    }

    @AfterAll
    static void stop() {
        app.close();
        BACKEND.close();
    }

    @AfterEach
    void everyPlaceIsBack() {
        await().until(() -> shedder.running() == 0);
        BACKEND.clear();
    }

    @Test
    void theDeadlineAndThePriorityReachTheNextService() throws Exception {
        assertThat(Apps.send(app, "/checkout", "tea", "Inside", "yes", "Seawall-Timeout-Ms", "20000")
                        .body())
                .isEqualTo("ok");

        assertThat(BACKEND.headers.get(0).get("Seawall-priority")).containsExactly("critical");
        assertThat(Long.parseLong(
                        BACKEND.headers.get(0).get("Seawall-timeout-ms").get(0)))
                .isLessThan(20_000);
    }

    @Test
    void aFailureThatWasRetriedSaysSo() throws Exception {
        var response = Apps.send(app, "/checkout", "down");

        assertThat(response.statusCode()).isEqualTo(500);
        assertThat(response.headers().firstValue("Seawall-Retry")).contains("no");
    }

    @Test
    void aHandlerEndsAtItsDeadline() throws Exception {
        var response = Apps.send(app, "/hangs/briefly", null);

        assertThat(response.statusCode()).isEqualTo(504);
        assertThat(response.headers().firstValue("Seawall-Refused")).contains("deadline");
    }

    @Test
    void aFullServerShedsAllButTheActuatorUntilTheClientsGo() throws Exception {
        int port = app.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
        try (Socket first = new Socket(InetAddress.getLoopbackAddress(), port);
                Socket second = new Socket(InetAddress.getLoopbackAddress(), port)) {
            for (Socket client : List.of(first, second)) {
                client.getOutputStream().write("GET /hangs HTTP/1.1\r\nHost: test\r\n\r\n".getBytes(UTF_8));
            }
            await().until(() -> shedder.running() == 2);

            var response = Apps.send(app, "/priority", null);
            assertThat(response.statusCode()).isEqualTo(503);
            assertThat(response.headers().firstValue("Seawall-Refused")).contains("shed");
            assertThat(Apps.send(app, "/metrics/seawall.shedder.shed", null).statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void theGatewayFallsBackOrGivesTheStatusesOfResilience4j() throws Exception {
        assertThat(Apps.send(app, "/with/silent", null).body()).isEqualTo("sorry: dev.seawall.CallTimeoutException");
        assertThat(Apps.send(app, "/without/silent", null).statusCode()).isEqualTo(504);
        CircuitBreaker breaker =
                app.getBean(SeawallConfig.class).guard("quick").breaker().orElseThrow();
        breaker.forceOpen();
        assertThat(Apps.send(app, "/without/tea", null).statusCode()).isEqualTo(503);
        breaker.reset();
    }

    @Test
    void theGatewayNeverRunsItsChainTwice() throws Exception {
        assertThat(Apps.send(app, "/retrying/tea", null).body()).isEqualTo("ok");
        assertThat(Apps.send(app, "/retrying/down", null).body()).startsWith("sorry");

        assertThat(BACKEND.requests).containsExactly("GET /retrying/tea", "GET /retrying/down");
    }
}
