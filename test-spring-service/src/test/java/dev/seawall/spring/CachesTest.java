package dev.seawall.spring;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.seawall.config.SeawallConfig;
import dev.seawall.testservers.RedisServer;
import dev.seawall.testservers.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Without Seawall, each call here would wait for the frozen Redis for ten minutes, or for one on Lettuce. */
@Tag("servers")
class CachesTest {
    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "");
    private static final Map<String, String> SOURCE = new ConcurrentHashMap<>();
    private static final AtomicInteger LOADS = new AtomicInteger();

    private final RedisServer redis = RedisServer.start();
    private ConfigurableApplicationContext app;
    private Prices prices;

    static class Prices {
        @Cacheable(cacheNames = "prices", key = "#p0")
        public String get(String item) {
            LOADS.incrementAndGet();
            return SOURCE.get(TENANT.get() + item);
        }

        @Cacheable(cacheNames = "prices", key = "#p0", sync = true)
        public String getInSync(String item) {
            return get(item);
        }

        @Cacheable(cacheNames = "prices", key = "#p0")
        public Mono<String> mono(String item) {
            return Mono.fromSupplier(() -> get(item));
        }

        @Cacheable(cacheNames = "prices", key = "#p0", sync = true)
        public Mono<String> monoInSync(String item) {
            return mono(item);
        }

        @Cacheable(cacheNames = "lists", key = "#p0")
        public List<String> slowly(String item, Callable<String> load) throws Exception {
            LOADS.incrementAndGet();
            return new ArrayList<>(List.of(load.call()));
        }

        @Cacheable(cacheNames = "lists", key = "#p0")
        public Flux<String> fluxAfter(String item, Mono<String> load) {
            return load.doOnSubscribe(subscription -> LOADS.incrementAndGet()).flux();
        }

        @Cacheable("odd")
        public Object notSerializable() {
            return new Object();
        }

        @CacheEvict(cacheNames = "prices", key = "#p0")
        public void change(String item, String price) {
            SOURCE.put(TENANT.get() + item, price);
        }

        @CachePut(cacheNames = "prices", key = "#p0")
        public String update(String item, String price) {
            change(item, price);
            return price;
        }

        @CacheEvict(cacheNames = "prices", allEntries = true)
        public void changeAll(String price) {
            SOURCE.replaceAll((item, old) -> price);
        }
    }

    @EnableCaching
    @Import(Prices.class)
    static class Shop {
        @Bean
        RedisConnectionFactory connections(@Value("${client}") String client, @Value("${port}") int port) {
            var server = new RedisStandaloneConfiguration("127.0.0.1", port);
            return client.equals("jedis")
                    ? new JedisConnectionFactory(
                            server,
                            JedisClientConfiguration.builder()
                                    .readTimeout(Duration.ofMinutes(10))
                                    .build())
                    : new LettuceConnectionFactory(server);
        }

        @Bean
        RedisCacheManager cacheManager(RedisConnectionFactory connections, @Value("${client}") String client) {
            RedisCacheManager manager = RedisCacheManager.builder(connections)
                    .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                            .computePrefixWith(name -> TENANT.get() + name + ":"))
                    .build();
            manager.setTransactionAware(client.equals("after-commit"));
            return manager;
        }
    }

    private void start(String client) {
        app = Apps.start(
                Shop.class,
                "client=" + client,
                "port=" + redis.port(),
                "seawall.dependencies.cache.cache-manager=cacheManager",
                "seawall.dependencies.cache.timeout=500ms");
        prices = app.getBean(Prices.class);
        SOURCE.clear();
        SOURCE.putAll(Map.of("tea", "old", "milk", "old", "a:tea", "a's", "b:tea", "b's"));
        awaitCached(() -> prices.get("tea"));
        awaitCached(() -> prices.get("milk"));
    }

    @AfterEach
    void stop() throws Exception {
        try (redis) {
            TENANT.remove();
            redis.setFrozen(false);
            app.close();
        }
    }

    private static void awaitCached(Callable<?> read) {
        await().pollInSameThread().atMost(ofSeconds(40)).until(() -> {
            int before = LOADS.get();
            read.call();
            return LOADS.get() == before;
        });
    }

    private boolean redisHas(String key) {
        return new StringRedisTemplate(app.getBean(RedisConnectionFactory.class)).hasKey(key);
    }

    /** Refused calls never reach Redis, whereas one that has timed out may still take effect. */
    private void setRefusing(boolean refusing) {
        var breaker = app.getBean(SeawallConfig.class).guard("cache").breaker().orElseThrow();
        if (refusing) {
            breaker.forceOpen();
        } else {
            breaker.reset();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis", "after-commit"})
    void aFrozenRedisIsAMiss_andNoOldValueIsReadAfterwards(String client) throws Exception {
        start(client);
        redis.setFrozen(true);
        assertThat(prices.get("tea")).isEqualTo("old");
        prices.change("tea", "new");
        setRefusing(true);
        prices.change("tea", "newer");
        prices.update("milk", "new");
        assertThat(prices.getInSync("tea")).isEqualTo("newer");
        redis.setFrozen(false);
        setRefusing(false);

        assertThat(List.of(prices.get("tea"), prices.get("milk"))).containsExactly("newer", "new");
        awaitCached(() -> prices.get("tea"));
        assertThat(prices.get("tea")).isEqualTo("newer");
    }

    @Test
    void soItIsForReactiveMethods() throws Exception {
        start("lettuce");
        awaitCached(() -> prices.mono("tea").block());
        awaitCached(() -> prices.monoInSync("a:tea").block());
        redis.setFrozen(true);
        assertThat(prices.mono("tea").block()).isEqualTo("old");
        assertThat(prices.monoInSync("milk").block()).isEqualTo("old");
        setRefusing(true);
        prices.changeAll("new");
        redis.setFrozen(false);
        setRefusing(false);

        assertThat(prices.monoInSync("milk").block()).isEqualTo("new");
        assertThat(prices.mono("tea").block()).isEqualTo("new");
    }

    @Test
    void anOwedEvictionIsMadeForTheOtherInstancesToo_thoughNobodyReadsItHere() {
        start("lettuce");
        setRefusing(true);
        prices.change("tea", "new");
        assertThat(redisHas("prices:tea")).isTrue();
        setRefusing(false);

        await().until(() -> !redisHas("prices:tea"));
        assertThat(redisHas("prices:milk")).isTrue();
    }

    @Test
    void pastTheBoundTheCacheIsClearedInstead() {
        start("lettuce");
        setRefusing(true);
        var cache = app.getBean(CacheManager.class).getCache("prices");
        for (int key = 0; key <= 100_000; key++) {
            cache.evict("item " + key);
        }
        setRefusing(false);

        await().until(() -> !redisHas("prices:milk"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aTenantsEvictionIsNeverTakenForAnothers(String client) {
        start(client);
        TENANT.set("a:");
        awaitCached(() -> prices.get("tea"));
        setRefusing(true);
        prices.change("tea", "a's new");
        TENANT.set("");
        prices.change("milk", "new");
        setRefusing(false);
        await().until(() -> !redisHas("prices:milk"));

        assertThat(redisHas("prices:tea")).isTrue();
        TENANT.set("b:");
        assertThat(prices.get("tea")).isEqualTo("b's");
        TENANT.set("a:");
        assertThat(prices.get("tea")).isEqualTo("a's new");
    }

    private List<List<String>> eightAtOnce(Callable<String> tenant, Callable<String> load) throws Exception {
        setRefusing(true);
        LOADS.set(0);
        var allHaveCome = new java.util.concurrent.atomic.AtomicBoolean();
        List<Thread> callers = new java.util.concurrent.CopyOnWriteArrayList<>();
        return TestDatabase.atOnce(8, () -> {
            TENANT.set(tenant.call());
            callers.add(Thread.currentThread());
            return prices.slowly("tea", () -> {
                await().pollInSameThread().until(() -> {
                    if (LOADS.get()
                                    + callers.stream()
                                            .filter(CachesTest::waitsForALoad)
                                            .count()
                            >= 8) {
                        allHaveCome.set(true);
                    }
                    return allHaveCome.get();
                });
                return load.call();
            });
        });
    }

    @Test
    void inAnOutageEachTenantsLoadsOfOneKeyAreJoined_andEachCallerGetsItsOwnCopy() throws Exception {
        start("lettuce");
        AtomicInteger next = new AtomicInteger();
        List<List<String>> results = eightAtOnce(() -> next.getAndIncrement() % 2 == 0 ? "a:" : "b:", TENANT::get);

        assertThat(results).filteredOn(List.of("a:")::equals).hasSize(4);
        assertThat(results).filteredOn(List.of("b:")::equals).hasSize(4);
        assertThat(results.stream().map(System::identityHashCode).distinct()).hasSize(8);
        assertThat(LOADS).hasValue(2);
    }

    @Test
    void soAreReactiveOnes_butNotAcrossAnEvictionOrAFailure() {
        start("lettuce");
        setRefusing(true);
        LOADS.set(0);
        var first = new java.util.concurrent.CompletableFuture<String>();
        var leader =
                prices.fluxAfter("tea", Mono.fromFuture(first)).collectList().toFuture();
        var follower =
                prices.fluxAfter("tea", Mono.just("its own")).collectList().toFuture();
        first.complete("shared");
        assertThat(List.of(leader.join(), follower.join())).containsOnly(List.of("shared"));
        assertThat(LOADS).hasValue(1);

        var failing = new java.util.concurrent.CompletableFuture<String>();
        var failed =
                prices.fluxAfter("tea", Mono.fromFuture(failing)).collectList().toFuture();
        follower = prices.fluxAfter("tea", Mono.just("its own")).collectList().toFuture();
        app.getBean(CacheManager.class).getCache("lists").evict("tea");
        assertThat(prices.fluxAfter("tea", Mono.just("after")).collectList().toFuture())
                .isCompletedWithValue(List.of("after"));
        failing.completeExceptionally(new IllegalStateException());
        assertThat(failed).isCompletedExceptionally();
        assertThat(follower).isCompletedWithValue(List.of("its own"));
    }

    @Test
    void classesAreKept_andAMistakeIsStillThrown() {
        start("lettuce");
        assertThat(app.getBean(RedisCacheManager.class).getCache("prices"))
                .isInstanceOfSatisfying(
                        RedisCache.class,
                        cache -> assertThat(cache.isAllowNullValues()).isTrue());
        assertThatThrownBy(prices::notSerializable).hasMessageContaining("serialize");
    }

    private static boolean waitsForALoad(Thread caller) {
        return java.util.Arrays.toString(caller.getStackTrace()).contains("GuardedCache.await");
    }
}
