package dev.seawall.spring;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.Priority;
import dev.seawall.shed.LoadShedder;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.filter.CorsFilter;
import reactor.core.publisher.Flux;

class BrowsersAndStreamsTest {
    private static final String SHOP = "https://shop.example";
    private static final String ALLOWED = "Access-Control-Allow-Origin";

    @RestController
    static class Pages {
        @CrossOrigin(SHOP)
        @GetMapping("/cart")
        public String cart() {
            return "cart";
        }

        @GetMapping("/plain")
        public String plain() {
            return "plain";
        }

        @GetMapping(path = "/events", produces = "text/event-stream")
        public Flux<Long> events() {
            return Flux.interval(ofMillis(0), ofMillis(500)).take(7);
        }
    }

    static class OwnFilters {
        private static CorsConfiguration forTheShop() {
            CorsConfiguration settings = new CorsConfiguration().applyPermitDefaultValues();
            settings.setAllowedOrigins(List.of(SHOP));
            return settings;
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
        CorsFilter servletCors() {
            return new CorsFilter(request -> forTheShop());
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        CorsWebFilter reactiveCors() {
            return new CorsWebFilter(exchange -> forTheShop());
        }
    }

    private static ConfigurableApplicationContext full(WebApplicationType type, Class<?>... beans) {
        ConfigurableApplicationContext app = Apps.with(beans)
                .web(type)
                .properties("seawall.shedder.fixed-limit=1", "seawall.shedder.max-queued=0")
                .run();
        var unused = app.getBean(LoadShedder.class).callAsync(Priority.LOW, CompletableFuture::new);
        return app;
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aRefusalHasTheCorsHeadersThatItsPageWouldHaveHad(WebApplicationType type) throws Exception {
        try (ConfigurableApplicationContext app = full(type, Pages.class)) {
            HttpResponse<String> cart = Apps.send(app, "/cart", null, "Origin", SHOP);
            assertThat(cart.statusCode()).isEqualTo(503);
            assertThat(cart.headers().allValues(ALLOWED)).containsExactly(SHOP);

            assertThat(Apps.send(app, "/plain", null, "Origin", SHOP).headers().allValues(ALLOWED))
                    .isEmpty();
            assertThat(Apps.send(app, "/cart", null, "Origin", "https://other.example")
                            .headers()
                            .allValues(ALLOWED))
                    .isEmpty();

            HttpResponse<Void> preflight = HttpClient.newHttpClient()
                    .send(
                            HttpRequest.newBuilder(URI.create(cart.uri().toString()))
                                    .method("OPTIONS", HttpRequest.BodyPublishers.noBody())
                                    .headers("Origin", SHOP, "Access-Control-Request-Method", "GET")
                                    .build(),
                            HttpResponse.BodyHandlers.discarding());
            assertThat(preflight.statusCode()).isEqualTo(200);
            assertThat(preflight.headers().allValues(ALLOWED)).containsExactly(SHOP);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void theApplicationsOwnCorsFilterAppliesToo(WebApplicationType type) throws Exception {
        try (ConfigurableApplicationContext app = full(type, Pages.class, OwnFilters.class)) {
            HttpResponse<String> plain = Apps.send(app, "/plain", null, "Origin", SHOP);
            assertThat(plain.statusCode()).isEqualTo(503);
            assertThat(plain.headers().allValues(ALLOWED)).containsExactly(SHOP);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void serverSentEventsOutliveTheDeadline(WebApplicationType type) throws Exception {
        try (ConfigurableApplicationContext app = Apps.with(Pages.class)
                .web(type)
                .properties("seawall.routes[/events].deadline=1500ms")
                .run()) {
            Apps.send(app, "/plain", null); // the first request is slow

            assertThat(Apps.send(app, "/events", null).body()).containsPattern("(?s)data: ?0.*data: ?6");
        }
    }
}
