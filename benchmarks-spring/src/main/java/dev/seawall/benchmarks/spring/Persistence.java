package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import dev.seawall.jdbc.IdempotencyKeys;
import dev.seawall.servlet.IdempotencyFilter;
import dev.seawall.testservers.PostgresServer;
import dev.seawall.testservers.TestDatabase;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.domain.EntityScan;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** JPA on a guarded {@code DataSource}, and the idempotency filter before a handler that commits one row. */
final class Persistence {
    @Entity(name = "Item")
    public static class Item {
        @Id
        public String id = UUID.randomUUID().toString();

        public String name = "kettle";
        public String currency = "EUR";
        public long price;
        public int stock;
        public int version;
    }

    @RestController
    @EntityScan(basePackageClasses = Item.class)
    @ImportAutoConfiguration({
        DataSourceAutoConfiguration.class,
        HibernateJpaAutoConfiguration.class,
        TransactionAutoConfiguration.class
    })
    static class Items {
        @PersistenceContext
        @SuppressWarnings("NullAway.Init")
        EntityManager entities;

        @Bean
        static Consumer<IdempotencyFilter.Builder> oneCaller() {
            return filter -> filter.caller(request -> "shop");
        }

        @Transactional(readOnly = true)
        @GetMapping("/items/{rows}")
        public String read(@PathVariable("rows") int rows) {
            return "Rows: "
                    + entities.createQuery("FROM Item", Item.class)
                            .setMaxResults(rows)
                            .getResultList()
                            .size();
        }

        @Transactional
        @PostMapping("/items")
        public byte[] add(@RequestBody byte[] body) {
            entities.persist(new Item());
            return body;
        }
    }

    private Persistence() {}

    static void run(Targets targets) throws Exception {
        try (PostgresServer server = PostgresServer.start(true);
                TestDatabase database = TestDatabase.on(server)) {
            database.execute("CREATE TABLE item AS SELECT md5(n::text) AS id, 'kettle' AS name, 'EUR' AS currency,"
                    + " n::bigint AS price, n AS stock, 0 AS version FROM generate_series(1, 1000) n");
            IdempotencyKeys.create(database.pool).createSchema();
            try (var bare = start(database);
                    var guarded = start(
                            database,
                            "seawall.dependencies.db.data-source=dataSource",
                            "seawall.dependencies.db.timeout=5s");
                    var filtered = start(database, "seawall.idempotency-filter=true")) {
                Items ours = guarded.getBean(Items.class);
                Items theirs = bare.getBean(Items.class);
                for (int rows : new int[] {1, 1000}) {
                    targets.atLeast(
                            "JPA reads " + rows + " rows, over bare",
                            Comparison.ofCalls(4, () -> ours.read(rows), () -> theirs.read(rows)),
                            0.95);
                    targets.atLeast(
                            "The same for a request, over bare",
                            Comparison.ofCalls(
                                    4,
                                    Applications.get(guarded, "/items/" + rows),
                                    Applications.get(bare, "/items/" + rows)),
                            0.95);
                }
                // The filter commits a claim before the handler and the response after it, so a third is its floor.
                for (int bytes : new int[] {100, 100_000}) {
                    targets.atLeast(
                            "The idempotency filter with " + bytes + " B, over none",
                            Comparison.ofCalls(4, post(filtered, bytes), post(bare, bytes)),
                            0.33);
                }
            }
        }
    }

    private static ConfigurableApplicationContext start(TestDatabase database, String... properties) {
        return Applications.of(WebApplicationType.SERVLET, Items.class)
                .properties("spring.datasource.url=" + database.url, "spring.jpa.open-in-view=false")
                .properties(properties)
                .run();
    }

    private static Callable<byte[]> post(ConfigurableApplicationContext application, int bytes) {
        URI url = URI.create("http://127.0.0.1:" + Applications.portOf(application) + "/items");
        return () -> {
            HttpURLConnection request = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
            request.setRequestProperty("Idempotency-Key", UUID.randomUUID().toString());
            request.setRequestProperty("Content-Type", "application/octet-stream");
            request.setDoOutput(true);
            request.getOutputStream().write(new byte[bytes]);
            try (InputStream body = request.getInputStream()) {
                return body.readAllBytes();
            }
        };
    }
}
