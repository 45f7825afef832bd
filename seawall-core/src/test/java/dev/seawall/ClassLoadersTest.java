package dev.seawall;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.internal.ClassLoaders;
import dev.seawall.lifecycle.Supervisor;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("again")
class ClassLoadersTest {
    private final Map<String, ClassLoader> seen = new ConcurrentHashMap<>();

    private String note(String where) {
        seen.put(where, ClassLoaders.current());
        return where;
    }

    @Test
    void usersCodeHasItsOwnLoaderOnSeawallsThreads() throws Exception {
        try (URLClassLoader own = new URLClassLoader(new URL[0]);
                Registration used = ClassLoaders.use(own);
                Supervisor supervisor = Supervisor.builder("background")
                        .worker("one", () -> {
                            note("worker");
                            new CountDownLatch(1).await();
                        })
                        .start()) {
            Guard.builder("threads")
                    .timeout(ofSeconds(30))
                    .bulkhead(Bulkhead.ofThreads(1))
                    .build()
                    .call(() -> note("work"));

            CircuitBreaker breaker = CircuitBreaker.builder().minimumCalls(1).build();
            breaker.onStateChange(state -> note("breaker's listener"));
            Guard guard = Guard.builder("async")
                    .timeout(ofMillis(500))
                    .breaker(breaker)
                    .build();
            guard.addListener(new GuardListener() {
                @Override
                public void onFallback(Exception failure) {
                    note("listener");
                }
            });
            guard.<String>callAsync(
                            () -> {
                                Attempt.current().onCancel(() -> note("hook"));
                                return new CompletableFuture<>();
                            },
                            failure -> note("fallback"))
                    .thenRun(() -> note("continuation"));

            await().atMost(ofSeconds(30)).until(() -> seen.size() == 7);
            assertThat(seen)
                    .allSatisfy((where, loader) -> assertThat(loader).as(where).isSameAs(own));
        }
    }
}
