package dev.seawall.config;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.Registration;
import dev.seawall.SwitchedOffException;
import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.config.internal.model.RestartOnlySettings;
import dev.seawall.config.internal.model.ServiceReader;
import dev.seawall.test.ManualTime;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeawallConfigTest {
    @TempDir
    Path folder;

    @Test
    void anOperatorsTimeoutLastsUntilTheFileChangesThatTimeout(@TempDir Path own) throws Exception {
        Path file = Files.writeString(own.resolve("seawall.yaml"), "dependencies: {d: {timeout: 1s}}");
        SeawallConfig config = SeawallConfig.load(file);
        ConfigAccess.get().guardsOf(config).setTimeout("d", ofSeconds(5));

        Files.writeString(file, "dependencies: {d: {timeout: 1s, bulkhead: 7}}");
        config.reload();
        assertThat(config.guard("d").timeout()).isEqualTo(ofSeconds(5));

        Files.writeString(file, "dependencies: {d: {timeout: 2s}}");
        config.reload();
        assertThat(config.guard("d").timeout()).isEqualTo(ofSeconds(2));
    }

    @Test
    void everyKeyReachesTheGuardAndTheShedder() throws IOException {
        SeawallConfig config = load("""
                shedder: {fixed-limit: 7}
                dependencies:
                  a:
                    timeout: 2s
                    attempt-timeout: 300ms
                    bulkhead: {limit: 4, own-threads: true, queue: 2, max-wait: 50ms}
                    retry: {attempts: 2, backoff: 10ms, max-backoff: 20ms, budget: false}
                    rate-limit: {calls: 5, period: 1m, max-wait: 1s}
                    breaker: {failure-ratio: 25%, window: 20s, minimum-calls: 4, break-for: 30s, slow-call: 1s}
                  b: {timeout: 1s, bulkhead: none, breaker: none, hedge: {after: 50ms, attempts: 3}}
                """);

        assertThat(config.guard("a").toString())
                .contains("timeout 2 s; attempt timeout 300 ms", "4 threads, 2 waiting up to 50 ms")
                .contains(
                        "retry if safe 2 attempts, backoff 10 ms up to 20 ms, no budget",
                        "5 per 60 s, waiting up to 1 s")
                .contains("opens for 30 s at 25% of at least 4 calls in 20 s, slow from 1 s");
        assertThat(config.guard("b")).hasToString("Guard 'b' [timeout 1 s; hedge 3 attempts, after 50 ms]");
        assertThat(config.shedder().limit()).isEqualTo(7);
        assertThat(config.origin("a", "retry.attempts")).contains(folder + "/seawall.yaml:7");
        assertThat(config.origin("b", "attempt-timeout")).isEmpty();
    }

    @Test
    void httpKeysReachTheWire() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders()
                    .put("Seen", List.copyOf(exchange.getRequestHeaders().keySet()));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        try {
            SeawallConfig config = load("""
                    defaults: {timeout: 20s, url: 'http://127.0.0.1:%d'}
                    dependencies:
                      ours:
                      theirs: {http: {context-headers: false, idempotency-keys: true, retry-safe-methods-only: true}}
                    """.formatted(server.getAddress().getPort()));

            assertThat(headersOfAPut(config, "ours"))
                    .contains("Seawall-timeout-ms")
                    .doesNotContain("Idempotency-key");
            assertThat(headersOfAPut(config, "theirs"))
                    .contains("Idempotency-key")
                    .doesNotContain("Seawall-timeout-ms");
        } finally {
            server.stop(0);
        }
    }

    private static List<String> headersOfAPut(SeawallConfig config, String name) throws Exception {
        HttpRequest put = HttpRequest.newBuilder(config.url(name))
                .PUT(BodyPublishers.noBody())
                .build();
        return config.httpClient(name)
                .send(put, BodyHandlers.discarding())
                .headers()
                .allValues("Seen");
    }

    @Test
    void aDependencyStartsFromTheStandardGuard() throws IOException {
        for (int seconds : List.of(1, 30)) {
            assertThat(load("dependencies: {d: {timeout: " + seconds + "s}}").guard("d"))
                    .hasToString(Guard.standard("d")
                            .timeout(ofSeconds(seconds))
                            .build()
                            .toString());
        }
    }

    @Test
    void itIsStillTheStandardGuardWhenAnOperatorHasSetItsTimeout() throws Exception {
        SeawallConfig config = load("dependencies: {d: {timeout: 1s}}");
        ConfigAccess.get().guardsOf(config).setTimeout("d", ofSeconds(30));
        assertThat(config.guard("d"))
                .hasToString(Guard.standard("d").timeout(ofSeconds(30)).build().toString());
    }

    @Test
    void onlyIdempotentLetsARetryRepeatAPlainCall() throws IOException {
        SeawallConfig config = load("""
                defaults: {timeout: 20s, retry: {attempts: 3, backoff: 0s}}
                dependencies:
                  inherited:
                  declared: {idempotent: true}
                  own: {retry: 2}
                  tuned: {retry: {backoff: 10ms}}
                  hedged: {hedge: {after: 1s}}
                  denied: {retry: 2, idempotent: false}
                  answer: {retry: 2, idempotent: true, ignore: [java.io.IOException]}
                """);

        assertThat(List.of("inherited", "declared", "own", "tuned", "hedged", "denied", "answer"))
                .map(name -> attemptsOfAFailingCall(config.guard(name)))
                .containsExactly(1, 3, 1, 1, 1, 1, 1);
    }

    @Test
    void whatCannotWorkIsRefusedAtTheStart() throws IOException {
        assertThatThrownBy(() -> load("dependencies: {d: {when-down: 503}}")).hasMessageContaining(":1: [no-timeout]");
        assertThatThrownBy(() -> load("dependencies: {d: {timeout: 1s, url: '${UNSET_X}', ignore: java.lang.String}}"))
                .hasMessageContainingAll("no exception on the class path", "variable is not set");
        SeawallConfig config = load("dependencies: {pricing: {timeout: 1s}}\nroutes:\n  /a/**: {}\n  /a/b: {}");
        assertThatThrownBy(() -> config.guard("pricng")).hasMessageContaining("the nearest is 'pricing'");
        assertThatThrownBy(() -> config.url("pricing")).hasMessageContaining("has no url");
        assertThatThrownBy(() -> ConfiguredFilter.builder(config)).hasMessageContainingAll(":4: ", "can never apply");
        assertThatThrownBy(() ->
                        SeawallConfig.builder().customize("prices", guard -> {}).load(file()))
                .hasMessageContaining("the nearest is 'pricing'");
    }

    @Test
    void aResourceLoadsButDoesNotReload() {
        SeawallConfig config = SeawallConfig.builder().loadResource("checkout.yaml");

        assertThat(config.url("pricing")).hasToString("http://pricing:8080");
        assertThatThrownBy(config::watch).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aReloadKeepsTheGuardItsPermitsAndItsOpenBreaker() throws IOException {
        Files.writeString(file(), "dependencies: {d: {timeout: 1s, bulkhead: 5, breaker: {minimum-calls: 1}}}");
        SeawallConfig config =
                SeawallConfig.builder().timeSource(ManualTime.create()).load(file());
        Guard guard = config.guard("d");
        CompletableFuture<String> running = new CompletableFuture<>();
        guard.callAsync(() -> running);
        attemptsOfAFailingCall(guard);

        Files.writeString(file(), "dependencies: {d: {timeout: 2s, bulkhead: 9}, added: {timeout: 3s}}");
        config.reload();

        assertThat(config.guard("d")).isSameAs(guard);
        assertThat(guard.timeout()).isEqualTo(ofSeconds(2));
        assertThat(guard.bulkhead().orElseThrow().limit()).isEqualTo(9);
        assertThat(guard.bulkhead().orElseThrow().inUse()).isOne();
        assertThat(guard.breaker().orElseThrow().state()).isEqualTo(CircuitBreaker.State.OPEN);
        assertThat(config.guard("added").timeout()).isEqualTo(ofSeconds(3));
    }

    @Test
    void aFailedReloadChangesNothingIsReportedOnceAndTheNextEditApplies() throws IOException {
        SeawallConfig config = load("dependencies: {a: {timeout: 1s}, b: {timeout: 1s}}");
        List<ConfigException> refusals = new ArrayList<>();
        ConfigFileWatcher watcher = config.watcher(refusals::add);
        List<String> bad = List.of(
                "",
                "dependencies: {a: {timeout: 2s}, b: {time",
                "dependencies: {a: {timeout: 2s}}",
                "dependencies: {a: {timeout: 2s}, b: {timeout: 1s, ignore: Missing}}");
        for (String yaml : bad) {
            Files.writeString(file(), yaml);
            poll(watcher, 4);
            assertThat(config.guard("a").timeout()).isEqualTo(ofSeconds(1));
        }
        Files.writeString(file(), "dependencies: {a: {timeout: 2s}, b: {timeout: 1s}}");
        poll(watcher, 2);

        assertThat(refusals).hasSameSizeAs(bad);
        assertThat(config.guard("a").timeout()).isEqualTo(ofSeconds(2));
    }

    @Test
    void aHalfWrittenFileThatIsValidDoesNotLiftTheKillSwitch() throws IOException {
        String half = "dependencies:\n  d:\n    timeout: 1s\n";
        SeawallConfig config = load(half + "    enabled: false");
        ConfigFileWatcher watcher = config.watcher(refused -> {});

        Files.writeString(file(), half);
        watcher.poll();

        assertThatThrownBy(() -> config.guard("d").run(() -> {})).isInstanceOf(SwitchedOffException.class);
    }

    @Test
    void aConfigMapsSymlinkSwapIsSeenAlsoInASharedFile() throws IOException {
        for (boolean enabled : List.of(true, false)) {
            Path version = Files.createDirectory(folder.resolve(".." + enabled));
            Files.writeString(version.resolve("org.yaml"), "defaults: {enabled: " + enabled + "}");
        }
        Files.createSymbolicLink(folder.resolve("..data"), Path.of("..true"));
        Files.createSymbolicLink(folder.resolve("org.yaml"), Path.of("..data/org.yaml"));
        Files.writeString(file(), "extends: org.yaml\ndependencies: {d: {timeout: 1s}}");
        SeawallConfig config = SeawallConfig.builder()
                .customize("d", guard -> guard.enabledWhen(() -> true))
                .load(file());
        assertThat(config.guard("d").isEnabled()).isTrue();

        try (Registration watching = config.watch()) {
            Path next = Files.createSymbolicLink(folder.resolve("..data_tmp"), Path.of("..false"));
            Files.move(next, folder.resolve("..data"), ATOMIC_MOVE);
            await().atMost(ofSeconds(30)).until(() -> !config.guard("d").isEnabled());
        }
    }

    @Test
    void changesThatNeedARestartAreNamed() throws Exception {
        String yaml = Files.readString(ReadingTest.CHECKOUT);
        SeawallConfig config = load(yaml);
        Files.writeString(
                file(),
                "\n" + yaml.replace(":8080", ":9").replace("critical", "low").replace("300ms", "1s"));

        assertThat(RestartOnlySettings.neededFor(config.started, ServiceReader.read(ConfigFiles.layers(file()))))
                .containsExactly("routes", "pricing.url");
    }

    private static void poll(ConfigFileWatcher watcher, int times) {
        for (int i = 0; i < times; i++) {
            watcher.poll();
        }
    }

    private static int attemptsOfAFailingCall(Guard guard) {
        AtomicInteger attempts = new AtomicInteger();
        assertThatThrownBy(() -> guard.run(() -> {
                    throw new IOException("attempt " + attempts.incrementAndGet());
                }))
                .isInstanceOf(IOException.class);
        return attempts.get();
    }

    private Path file() {
        return folder.resolve("seawall.yaml");
    }

    private SeawallConfig load(String yaml) throws IOException {
        return SeawallConfig.load(Files.writeString(file(), yaml));
    }
}
