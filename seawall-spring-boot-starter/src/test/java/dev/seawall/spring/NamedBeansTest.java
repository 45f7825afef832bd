package dev.seawall.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitOpenException;
import dev.seawall.config.SeawallConfig;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Beans that a dependency's {@code bean} names, and the calls that Seawall can see but does not guard. */
class NamedBeansTest {
    public static class VendorsClient implements DisposableBean {
        private final AtomicInteger tries = new AtomicInteger();

        public void hang() throws InterruptedException {
            new CountDownLatch(1).await();
        }

        public CompletableFuture<String> never() {
            return new CompletableFuture<>();
        }

        public Mono<String> neverEither() {
            return Mono.never();
        }

        public Future<String> plainFuture() {
            return CompletableFuture.completedFuture("done");
        }

        public void pay() throws ConnectException {
            tries.incrementAndGet();
            throw new ConnectException();
        }

        public AtomicInteger getTries() {
            return tries;
        }

        @Override
        public void destroy() {}
    }

    public static class Rates {
        @Cacheable("rates")
        public String of(String currency) {
            return currency;
        }
    }

    @EnableCaching
    static class Beans {
        @Bean
        org.springframework.cache.CacheManager cacheManager() {
            return new org.springframework.cache.concurrent.ConcurrentMapCacheManager();
        }

        @Bean
        VendorsClient vendor() {
            return new VendorsClient();
        }

        @Bean
        Rates rates() {
            return new Rates();
        }
    }

    private static org.springframework.context.ConfigurableApplicationContext start(String bean, String... more) {
        return Apps.with(Beans.class)
                .properties("seawall.dependencies.it.timeout=300ms", "seawall.dependencies.it.bean=" + bean)
                .properties(more)
                .run();
    }

    private static void openBreaker(org.springframework.context.ApplicationContext app) {
        app.getBean(SeawallConfig.class).guard("it").breaker().orElseThrow().forceOpen();
    }

    @Test
    void eachKindOfMethodIsTimed_andNoneIsRepeated() throws Exception {
        String log = Apps.logged(() -> {
            try (var app = start("vendor")) {
                VendorsClient client = app.getBean(VendorsClient.class);
                assertThatThrownBy(client::hang).isInstanceOf(CallTimeoutException.class);
                assertThatThrownBy(client.never()::join).hasCauseInstanceOf(CallTimeoutException.class);
                assertThatThrownBy(client.neverEither()::block).isInstanceOf(CallTimeoutException.class);
                assertThatThrownBy(client::pay).isInstanceOf(ConnectException.class);

                openBreaker(app);
                assertThatThrownBy(client::pay).isInstanceOf(CircuitOpenException.class);
                assertThat(client.getTries()).hasValue(1);
                assertThat(client.plainFuture().get()).isEqualTo("done");
                client.destroy();
            }
        });
        assertThat(log).containsOnlyOnce("'it' does not guard").contains("VendorsClient.plainFuture");
    }

    @Test
    void oneThatIsDeclaredSafeIsRetried() {
        try (var app = start(
                "vendor", "seawall.dependencies.it.idempotent=true", "seawall.dependencies.it.retry.backoff=0ms")) {
            assertThatThrownBy(app.getBean(VendorsClient.class)::pay).isInstanceOf(ConnectException.class);
            assertThat(app.getBean(VendorsClient.class).getTries()).hasValue(3);
        }
    }

    @Test
    void theBeansCacheStaysOutsideTheGuard() {
        try (var app = start("rates")) {
            Rates rates = app.getBean(Rates.class);
            rates.of("EUR");
            openBreaker(app);
            assertThat(rates.of("EUR")).isEqualTo("EUR");
            assertThatThrownBy(() -> rates.of("USD")).isInstanceOf(CircuitOpenException.class);
        }
    }

    @Test
    void aTemplatesAnswersOpenNoBreaker() {
        try (var app = start(
                "jdbcTemplate",
                "seawall.dependencies.it.timeout=30s",
                "seawall.dependencies.it.breaker.minimum-calls=2")) {
            for (int call = 0; call < 5; call++) {
                assertThatThrownBy(() -> app.getBean(JdbcTemplate.class).execute("nonsense"))
                        .isInstanceOf(DataAccessException.class);
            }
        }
    }

    @Test
    void aWrongNameStopsTheStart() {
        assertThatThrownBy(() -> start("vendr"))
                .hasStackTraceContaining("no bean is named 'vendr'")
                .hasStackTraceContaining("'vendor'");
    }

    static class Careless {
        static final RestTemplate SHARED = new RestTemplate();
        final RestClient own = RestClient.create();
        final WebClient ownReactive = WebClient.create();
        final RestClient injected;
        final WebClient injectedReactive;

        @Lazy
        @Autowired
        Careless self;

        Careless(RestClient.Builder builder, WebClient.Builder reactive) {
            injected = builder.build();
            injectedReactive = reactive.build();
        }

        @Guarded("it")
        public void charge() {}

        public void checkOut() {
            charge();
        }

        public void throughItsProxy() {
            self.charge();
        }

        @Guarded("it")
        public void inTheSameGuard() {
            List.of(1).forEach(each -> charge());
        }
    }

    @Test
    void theStartWarnsOfClientsInFieldsAndOfSelfCalls() throws Exception {
        String log = Apps.logged(() ->
                Apps.start(Careless.class, "seawall.dependencies.it.timeout=1s").close());

        assertThat(log)
                .contains("Careless.SHARED passes no", "Careless.own passes no", "Careless.ownReactive passes no")
                .containsPattern("Careless.checkOut, line \\d+, calls charge on its own bean")
                .doesNotContain("Careless.injected", "throughItsProxy", "inTheSameGuard");
    }
}
