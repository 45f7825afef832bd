package dev.seawall.spring;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.Attempt;
import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.config.ConfigException;
import dev.seawall.internal.Causes;
import java.io.IOException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.MDC;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class GuardedMethodsTest {
    private static ConfigurableApplicationContext app;
    private static Services services;

    interface Shelf<K> {
        default String empty(K key, Exception failure) {
            return "nothing at " + key;
        }
    }

    static class Services implements Shelf<Integer> {
        private final JdbcTemplate jdbc;

        Services(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Guarded(value = "quick", fallback = "noPrice")
        public String hangs(String sku) throws InterruptedException {
            new CountDownLatch(1).await();
            return "price";
        }

        String noPrice(String sku, Exception failure) {
            return sku + " " + failure.getClass().getSimpleName();
        }

        @Guarded(value = "quick", fallback = "laterNoPrice")
        public CompletionStage<String> hangsAsync(String sku) {
            return new CompletableFuture<>();
        }

        CompletableFuture<String> laterNoPrice(String sku) {
            return CompletableFuture.completedFuture("no price for " + sku);
        }

        @Guarded(value = "inherits", fallback = "empty")
        public String look(Integer key) {
            throw new IllegalStateException();
        }

        @Guarded(value = "inherits", fallback = "wider")
        public String weigh(String sku, int count) {
            throw new IllegalStateException();
        }

        String wider(Object sku, Number count) {
            return "widest";
        }

        String wider(CharSequence sku, Integer count) {
            return "closest";
        }

        @Guarded("inherits")
        public void fails(AtomicInteger runs) throws IOException {
            throw new IOException("run " + runs.incrementAndGet());
        }

        @Guarded(value = "inherits", idempotent = true)
        public void failsSafely(AtomicInteger runs) throws IOException {
            fails(runs);
        }

        @Guarded(value = "inherits", idempotent = true)
        public CompletableFuture<String> secondAttemptsMdc() {
            return Attempt.current().number() == 1
                    ? CompletableFuture.failedFuture(new IOException())
                    : CompletableFuture.completedFuture(MDC.get("order"));
        }

        @Guarded(value = "retries", idempotent = true)
        @Transactional
        public void insertsAndFailsTwice(List<Integer> rowsSeen) {
            jdbc.update("insert into orders values (1)");
            rowsSeen.add(jdbc.queryForObject("select count(*) from orders", Integer.class));
            if (rowsSeen.size() < 3) {
                throw new IllegalStateException();
            }
        }
    }

    @BeforeAll
    static void start() {
        app = Apps.start(
                Services.class,
                "seawall.dependencies.quick.timeout=50ms",
                "seawall.dependencies.inherits.timeout=1m",
                "seawall.dependencies.inherits.breaker=none",
                "seawall.dependencies.retries.timeout=1m",
                "seawall.dependencies.retries.retry=3",
                "seawall.dependencies.db.timeout=1m",
                "seawall.dependencies.db.data-source=dataSource");
        services = app.getBean(Services.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void oneAnnotationGivesATimeoutAndAFallback() throws Exception {
        assertThat(services.hangs("tea")).isEqualTo("tea CallTimeoutException");
        assertThat(services.hangsAsync("tea").toCompletableFuture().get()).isEqualTo("no price for tea");
    }

    @Test
    void anInheritedRetryRepeatsOnlyAMethodThatIsDeclaredIdempotent() {
        assertThatThrownBy(() -> services.fails(new AtomicInteger()))
                .isInstanceOf(IOException.class)
                .hasMessage("run 1");
        assertThatThrownBy(() -> services.failsSafely(new AtomicInteger())).hasMessage("run 3");
    }

    @Test
    void aFallbackIsFoundAsTheLanguageWouldFindIt() {
        assertThat(services.look(7)).isEqualTo("nothing at 7");
        assertThat(services.weigh("tea", 2)).isEqualTo("closest");
    }

    @Test
    void inItsCallersTransactionAMethodIsRepeatedOnlyIfItIsSeenNotToWrite() {
        TransactionTemplate transactions = app.getBean(TransactionTemplate.class);
        transactions.executeWithoutResult(status -> {
            assertThatThrownBy(() -> services.failsSafely(new AtomicInteger())).hasMessage("run 3");
            Object entityManagerFactory = new Object();
            TransactionSynchronizationManager.bindResource(entityManagerFactory, "writes at the commit");
            assertThatThrownBy(() -> services.failsSafely(new AtomicInteger())).hasMessage("run 1");
            TransactionSynchronizationManager.unbindResource(entityManagerFactory);
        });
    }

    @Test
    void theMdcSurvivesAThreadHop() {
        try (MDC.MDCCloseable order = MDC.putCloseable("order", "17")) {
            assertThat(services.secondAttemptsMdc().join()).isEqualTo("17");
        }
    }

    @Test
    void eachAttemptHasItsOwnTransaction() {
        JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);
        jdbc.execute("create table orders (id int)");
        List<Integer> rowsSeen = new ArrayList<>();
        services.insertsAndFailsTwice(rowsSeen);
        assertThat(rowsSeen).containsExactly(1, 1, 1);
        assertThat(jdbc.queryForObject("select count(*) from orders", Integer.class))
                .isEqualTo(1);
    }

    @Test
    void theDeadlineReachesAQueryOnTheNamedDataSource() {
        try (Registration scope =
                CallContext.current().withTimeout(ofMillis(200)).attach()) {
            assertThatThrownBy(() -> app.getBean(JdbcTemplate.class)
                            .execute("select sum(x * x) from system_range(1, 9000000000000)"))
                    .hasCauseInstanceOf(SQLTimeoutException.class);
        }
    }

    static class UnknownDependency {
        @Guarded("prcing")
        public void call() {}
    }

    static class Deferred {
        @Guarded("pricing")
        public java.util.concurrent.Callable<String> call() {
            return () -> "";
        }
    }

    static class UnknownKey {
        @Guarded(value = "pricing", key = "#tennant")
        public void call(String tenant) {}
    }

    static class Final {
        @Guarded("pricing")
        public final void call() {}
    }

    static class WrongParameters {
        @Guarded(value = "pricing", fallback = "planB")
        public void call(String sku) {}

        void planB(int sku, IOException failure) {}
    }

    static class WrongResult {
        @Guarded(value = "pricing", fallback = "planB")
        public List<String> call() {
            return List.of();
        }

        List<Integer> planB() {
            return List.of();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "UnknownDependency, 'pricing'",
        "Deferred, after it returns Callable",
        "UnknownKey, #tennant",
        "Final, final method",
        "WrongParameters, no fallback 'planB'",
        "WrongResult, java.lang.Integer"
    })
    void whatCannotBeGuardedFailsAtTheStart(String bean, String mentions) throws Exception {
        Class<?> type = Class.forName(getClass().getName() + "$" + bean);
        Throwable failure = catchThrowable(() -> Apps.start(type, "seawall.dependencies.pricing.timeout=1s"));
        assertThat(Causes.find(failure, ConfigException.class)).hasMessageContainingAll(bean + ".call", mentions);
    }
}
