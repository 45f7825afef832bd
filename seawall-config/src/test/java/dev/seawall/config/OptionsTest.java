package dev.seawall.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Guard;
import dev.seawall.test.ManualTime;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Templates, keys, and the finer settings of the breaker and of retry, from the file to the calls. */
class OptionsTest {
    static final String EVERY_OPTION = """
            server-threads: 200
            defaults:
              breaker: {window: 20s}
            templates:
              partner:
                timeout: 10s
                when-down: the page shows no offer
                breaker: {last-calls: 4, trials: 4, trial-failure-ratio: 50%, slow-call: 2s, slow-call-ratio: 80%}
                retry: {attempts: 3, backoff: 500ms, multiplier: 1, jitter: none}
              tenant-api:
                template: partner
                per-key: {stages: [breaker, rate-limit], max-keys: 2}
                rate-limit: {calls: 100}
            dependencies:
              offers:
                template: tenant-api
                idempotent: true
                attempt-timeout: 3s
                retry: {only-on: [java.io.IOException], never-on: [java.net.UnknownHostException]}
                fall-back-on: [java.io.FileNotFoundException]
              payments:
                template: [partner]
                breaker: {window: 1m}
              quota:
                only: [rate-limit]
                rate-limit: {calls: 1, period: 1h}
              import:
                only: [retry]
                idempotent: true
            """;

    private final ManualTime time = ManualTime.autoAdvancing();

    @TempDir
    Path folder;

    private Path file(String yaml) throws IOException {
        return Files.writeString(folder.resolve("seawall.yaml"), yaml);
    }

    private SeawallConfig load(String yaml) throws IOException {
        return SeawallConfig.builder().timeSource(time).load(file(yaml));
    }

    /** Returns when each attempt began, in milliseconds. */
    private List<Long> attemptsOn(Guard guard, Exception thrown) throws Exception {
        Duration start = time.elapsed();
        List<Long> attempts = new ArrayList<>();
        guard.call(
                () -> {
                    attempts.add(time.elapsed().minus(start).toMillis());
                    throw thrown;
                },
                failure -> "fell back");
        return attempts;
    }

    @Test
    void everyOptionReachesTheGuardAndRaisesNoFinding() throws Exception {
        Guard offers = load(EVERY_OPTION).guard("offers");

        assertThat(attemptsOn(offers.forKey("ann"), new IOException())).containsExactly(0L, 500L, 1000L);
        assertThat(attemptsOn(offers.forKey("ann"), new FileNotFoundException()))
                .hasSize(1);
        assertThat(attemptsOn(offers.forKey("ann"), new UnknownHostException())).hasSize(1);
        assertThat(attemptsOn(offers.forKey("ann"), new IOException()))
                .as("its breaker is open")
                .isEmpty();
        assertThat(attemptsOn(offers.forKey("bob"), new IllegalStateException()))
                .hasSize(1);
        assertThat(offers.toString()).contains("4 calls in the last 4, or at 80% slow from 2 s", "up to 2 keys");
        assertThat(Review.of(file(EVERY_OPTION))).isEmpty();
    }

    @Test
    void aTemplateLiesBetweenTheDefaultsAndTheOwnKeysAndItsRetryRepeatsNoPayment() throws Exception {
        SeawallConfig config = load(EVERY_OPTION);

        assertThat(config.origin("payments", "timeout")).get().asString().endsWith("seawall.yaml:6");
        assertThat(config.guard("payments").toString()).contains("10 calls in 60 s");
        assertThat(attemptsOn(config.guard("payments"), new IOException())).hasSize(1);
    }

    @Test
    void aGuardWithOnlyOneStageHasNoOther() throws Exception {
        SeawallConfig config = load(EVERY_OPTION.replace("defaults:\n", "defaults:\n  timeout: 1s\n"));

        assertThat(config.guard("quota")).hasToString("Guard 'quota' [no timeout; rate limit 1 per 3600 s]");
        assertThat(attemptsOn(config.guard("import"), new IOException())).hasSize(3);
        assertThat(config.guard("import").breaker()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            template: tenant-api | template: tenant-apy | no template is named 'tenant-apy'; the nearest is 'tenant-api'
            timeout: 10s | template: tenant-api | partner > tenant-api > partner is a loop
            {window: 1m} | {window: 1m, last-calls: 5} | give one of 'window' and 'last-calls'
            slow-call: 2s, | "" | nothing says how long a slow call takes
            jitter: none | jitter: some | give one of full, none
            multiplier: 1 | multiplier: 0.5 | a number from 1 to 100
            [breaker, rate-limit] | [breaker, retry] | give one of breaker, rate-limit, bulkhead
            rate-limit: {calls: 100} | rate-limit: none | it has no rate-limit
            stages: [breaker, rate-limit], | "" | say which 'stages'
            template: [partner] | http: {key-by-host: true} | would change nothing
            only: [rate-limit] | only: [retry] | belongs to a stage that 'only' does not name
            only: [retry] | only: [retry, timeout] | [no-timeout]
            only: [retry] | timeout: none | as in 'only: [rate-limit]'
            java.net.UnknownHostException | UnknownHostException | retry.never-on: 'UnknownHostException' is no exception
            """)
    void aMistakeIsRefusedWithItsMend(String right, String wrong, String message) {
        assertThatThrownBy(() -> load(EVERY_OPTION.replace(right, wrong)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            multiplier: 1 | multiplier: 1.5 | 3 attempts x 3 s + up to 1.25 s of backoff
            {window: 1m} | {watch-only: true} | its breaker only watches
            [breaker, rate-limit] | [bulkhead] | 2 keys x 100 calls can hold all 200 server threads
            """)
    void theChecksKnowTheOptions(String before, String after, String finding) throws IOException {
        assertThat(Review.of(file(EVERY_OPTION.replace(before, after))))
                .singleElement()
                .extracting(Finding::message)
                .asString()
                .contains(finding);
    }

    @Test
    void countingTheLastCallsMendsABreakerThatCannotOpen() throws IOException {
        String quiet = "dependencies: {nightly: {timeout: 1s, when-down: x, calls-per-second: 0.01, breaker: %s}}";

        assertThat(Review.of(file(quiet.formatted("50%"))))
                .extracting(Finding::rule)
                .containsExactly("breaker-cannot-open");
        assertThat(Review.of(file(quiet.formatted("{last-calls: 10}")))).isEmpty();
    }

    private static final String WITH_REPLICAS = "dependencies: {pricing: {timeout: 1s, %s}}";

    @Test
    void replicasAndALearnedLimitReachTheGuard_andAReloadKeepsWhatAnOperatorDid() throws Exception {
        String keys =
                "url: 'http://pricing/api', rate-limit: {learned: true}, standby: https://eu.example, replicas: [%s]";
        SeawallConfig config = load(WITH_REPLICAS.formatted(keys.formatted("'HTTP://a:1/', 'http://b:1'")));
        Guard guard = config.guard("pricing");
        guard.takeOut("a:1");

        file(WITH_REPLICAS.formatted(keys.formatted("'http://a:1', 'http://c:1'")));
        config.reload();

        assertThat(guard.replicas().stream().map(replica -> replica.name() + " " + replica.state()))
                .containsExactly("http://a:1 taken-out", "http://c:1 serving", "https://eu.example standby");
        assertThat(guard.toString()).contains("rate limit learned", "100 permits and 50 spare", "only fails");
        assertThat(load(WITH_REPLICAS.formatted("bulkhead: 100, breaker: {trials: 2}"))
                        .guard("pricing")
                        .toString())
                .contains("only fails")
                .doesNotContain("spare");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "replicas: []|the list is empty",
                "replicas: [10.0.0.1]|is no replica's address",
                "replicas: ['http://a/api']|no path",
                "replicas: [dns, 'http://a']|is no replica's address",
                "replicas: dns|dns needs a 'url'",
                "standby: 'http://a'|needs a 'url' or 'replicas'",
                "url: 'https://a', replicas: 'http://b'|without TLS",
                "url: 'http://a', replicas: 'redis://b'|must begin with http",
                "data-source: db, replicas: 'http://b'|JDBC URL",
                "replicas: '${NO_SUCH_VARIABLE}'|its variable is not set",
                "rate-limit: {calls: 5, learned: true, shared: true}|one of 'learned' and 'shared'"
            })
    void replicasThatCannotWorkAreRefusedWithTheirLine(String keys, String cause) {
        assertThatThrownBy(() -> load(WITH_REPLICAS.formatted(keys))).hasMessageContainingAll("seawall.yaml:1", cause);
    }
}
