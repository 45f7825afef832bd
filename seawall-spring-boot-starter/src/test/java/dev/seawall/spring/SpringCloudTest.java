package dev.seawall.spring;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CallContext;
import dev.seawall.config.SeawallConfig;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FallbackFactory;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.cloud.openfeign.clientconfig.FeignClientConfigurer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Feign, the load balancer, the circuit breaker factories and the refresh, with no line of Seawall's in the application. */
class SpringCloudTest {
    private static final Backend FIRST = new Backend();
    private static final Backend SECOND = new Backend();
    private static final Map<String, Object> CHANGES = new ConcurrentHashMap<>();
    private static ConfigurableApplicationContext app;
    private static SeawallConfig config;

    @FeignClient(name = "pricing", fallbackFactory = NoPrices.class)
    interface Pricing extends Calls {}

    interface Calls {
        @GetMapping("/{what}")
        String get(@PathVariable String what);

        @PostMapping("/{what}")
        String post(@PathVariable String what);
    }

    @FeignClient(name = "quick", fallbackFactory = NoPrices.class)
    interface Quick extends Calls {}

    @FeignClient(name = "annotated", url = "${first.url}")
    @Guarded(value = "quick", fallback = "nothing")
    interface Annotated {
        @GetMapping("/{what}")
        String get(@PathVariable String what);

        default String nothing(String what) {
            return "nothing for " + what;
        }
    }

    @FeignClient(name = "isolated", url = "${first.url}", configuration = WithoutParent.class)
    interface Isolated extends Calls {}

    static class WithoutParent {
        @Bean
        FeignClientConfigurer configurer() {
            return new FeignClientConfigurer() {
                @Override
                public boolean inheritParentConfiguration() {
                    return false;
                }
            };
        }
    }

    @FeignClient(name = "inheriting", url = "${first.url}")
    interface Inheriting extends Calls {}

    interface Both extends Pricing, Quick {}

    static class NoPrices implements FallbackFactory<Both> {
        @Override
        public Both create(Throwable cause) {
            return new Both() {
                @Override
                public String get(String what) {
                    return cause.getClass().getSimpleName();
                }

                @Override
                public String post(String what) {
                    return get(what);
                }
            };
        }
    }

    @EnableFeignClients(clients = {Pricing.class, Quick.class, Annotated.class, Isolated.class, Inheriting.class})
    @Import(NoPrices.class)
    static class Clients {
        @Bean
        @LoadBalanced
        RestTemplate template() {
            return new RestTemplate();
        }

        @Bean
        @LoadBalanced
        RestClient.Builder rest() {
            return RestClient.builder();
        }

        @Bean
        @LoadBalanced
        WebClient.Builder web() {
            return WebClient.builder();
        }
    }

    @BeforeAll
    static void start() {
        String instances = "spring.cloud.discovery.client.simple.instances.";
        app = Apps.start(
                Clients.class,
                "first.url=" + FIRST.url(),
                "spring.cloud.openfeign.circuitbreaker.enabled=true",
                instances + "pricing[0].uri=" + FIRST.url(),
                instances + "pricing[1].uri=" + SECOND.url(),
                instances + "quick[0].uri=" + FIRST.url(),
                "seawall.defaults.timeout=1m",
                "seawall.defaults.retry.backoff=1ms",
                "seawall.defaults.breaker.minimum-calls=1000",
                "seawall.dependencies.pricing.url=http://pricing",
                "seawall.dependencies.quick.timeout=500ms",
                "seawall.dependencies.db.data-source=dataSource");
        app.getEnvironment().getPropertySources().addFirst(new MapPropertySource("changes", CHANGES));
        config = app.getBean(SeawallConfig.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        FIRST.close();
        SECOND.close();
    }

    @AfterEach
    void heal() {
        FIRST.isDown = false;
        FIRST.clear();
        SECOND.clear();
        config.dependencies()
                .forEach(name -> config.guard(name).breaker().orElseThrow().reset());
    }

    private static Pricing pricing() {
        return app.getBean(Pricing.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestTemplate", "RestClient", "WebClient", "Feign"})
    void aBalancedCallIsGuardedByNameAndARetryTakesAnotherInstance(String client) {
        Supplier<String> get = () -> switch (client) {
            case "RestTemplate" -> app.getBean(RestTemplate.class).getForObject("http://pricing/tea", String.class);
            case "RestClient" ->
                app.getBean("rest", RestClient.Builder.class)
                        .build()
                        .get()
                        .uri("http://pricing/tea")
                        .retrieve()
                        .body(String.class);
            case "WebClient" ->
                app.getBean("web", WebClient.Builder.class)
                        .build()
                        .get()
                        .uri("http://pricing/tea")
                        .retrieve()
                        .bodyToMono(String.class)
                        .block();
            default -> pricing().get("tea");
        };
        long before = config.guard("pricing").stats().calls();
        FIRST.isDown = true;

        FIRST.clear();
        int calls = 0;
        for (Instant giveUp = Instant.now().plusSeconds(40);
                FIRST.requests.isEmpty() && Instant.now().isBefore(giveUp);
                calls++) {
            assertThat(get.get()).isEqualTo("ok");
        }

        assertThat(FIRST.requests).isNotEmpty();
        assertThat(SECOND.requests).hasSize(calls);
        assertThat(config.guard("pricing").stats().calls()).isEqualTo(before + calls);
    }

    @ParameterizedTest
    @ValueSource(strings = {"silent", "stalls"})
    void feignsFallbackComesAtTheTimeout(String what) {
        assertThat(app.getBean(Quick.class).get(what)).isEqualTo("CallTimeoutException");
    }

    @Test
    void feignsFallbackGetsAnswersAndRefusalsAndAPostIsSentOnce() {
        assertThat(pricing().get("missing")).isEqualTo("NotFound");
        assertThat(pricing().post("down")).isEqualTo("ServiceUnavailable");
        config.guard("pricing").breaker().orElseThrow().forceOpen();
        assertThat(pricing().get("tea")).isEqualTo("CircuitOpenException");

        assertThat(Stream.concat(FIRST.requests.stream(), SECOND.requests.stream()))
                .containsExactlyInAnyOrder("GET /missing", "POST /down");
    }

    @Test
    void aFeignClientMayBeAnnotatedAndHaveADefaultMethodAsItsFallback() {
        assertThat(app.getBean(Annotated.class).get("silent")).isEqualTo("nothing for silent");
    }

    @Test
    void aBlockingCallStaysOnItsThreadAndAnUndeclaredIdTakesTheDefaults() {
        var breaker = app.getBean(CircuitBreakerFactory.class).create("undeclared");

        assertThat(breaker.run(Thread::currentThread)).isSameAs(Thread.currentThread());
        assertThat(breaker.run(() -> CallContext.current().remaining().orElseThrow()))
                .isBetween(ofSeconds(30), ofSeconds(60));
        assertThatThrownBy(() -> breaker.run(() -> Integer.parseInt("tea")))
                .isInstanceOf(org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException.class)
                .hasCauseInstanceOf(NumberFormatException.class);
        assertThat(app.getBean(MeterRegistry.class)
                        .get("seawall.guard.calls")
                        .tags("guard", "undeclared", "outcome", "failure")
                        .functionCounter()
                        .count())
                .isOne();
    }

    @Test
    void theReactiveFactoryTimesOutAndFallsBackInTheMiddleOfAFluxToo() {
        ReactiveCircuitBreaker breaker =
                app.getBean(ReactiveCircuitBreakerFactory.class).create("quick");

        assertThat(breaker.run(
                                Mono.<String>never(),
                                failure -> Mono.just(failure.getClass().getSimpleName()))
                        .block())
                .isEqualTo("CallTimeoutException");
        assertThat(breaker.run(
                                Flux.just("first").concatWith(Flux.error(new IOException("cut"))),
                                failure -> Flux.just(failure.getMessage()))
                        .collectList()
                        .block())
                .containsExactly("first", "cut");
    }

    @Test
    void aFeignClientThatInheritsNoConfigurationIsGuardedLikeAnyOther() {
        FIRST.isDown = true;

        assertThat(requestsForOneFailingGet(app.getBean(Inheriting.class))).isEqualTo(3);
        assertThat(requestsForOneFailingGet(app.getBean(Isolated.class))).isEqualTo(3);
    }

    private static int requestsForOneFailingGet(Calls client) {
        FIRST.clear();
        assertThatThrownBy(() -> client.get("price")).hasStackTraceContaining("503");
        return FIRST.requests.size();
    }

    private static String refreshWith(Map<String, Object> changes) throws Exception {
        CHANGES.clear();
        CHANGES.putAll(changes);
        return Apps.logged(app.getBean(ContextRefresher.class)::refresh);
    }

    @Test
    void aRefreshAppliesWhatItCanAndAnInvalidOneChangesNothing() throws Exception {
        String key = "seawall.dependencies.pricing.";
        Object endpoint = app.getBean("seawallEndpoint");
        ReflectionTestUtils.invokeMethod(endpoint, "change", "db", "disable", "", "instance", "");

        assertThat(refreshWith(Map.of(key + "timeout", "77s", key + "url", "http://other")))
                .contains("need a restart: [pricing.url]");
        assertThat(refreshWith(Map.of(key + "timeout", "88s", key + "bulkhaed", "5")))
                .contains("refused", "bulkhead");

        assertThat(config.guard("pricing").timeout()).isEqualTo(ofSeconds(77));
        assertThat(ReflectionTestUtils.<Object>invokeMethod(endpoint, "dependency", "pricing"))
                .asString()
                .contains("PT1M17S", "http://pricing");
        assertThat(app.getBean(MeterRegistry.class)
                        .get("seawall.guard.timeout.seconds")
                        .tag("guard", "pricing")
                        .gauge()
                        .value())
                .isEqualTo(77);
        assertThat(config.guard("db").isEnabled()).isFalse();
        ReflectionTestUtils.invokeMethod(endpoint, "change", "db", "enable", "", "instance", "");
        assertThat(app.getBean(JdbcTemplate.class).queryForObject("select 1", Integer.class))
                .isOne();
    }
}
