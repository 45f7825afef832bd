package dev.seawall.testhttp;

import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.seawall.CallContext;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.Guard;
import dev.seawall.PerKey;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.internal.Causes;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ScriptedServer.Wire;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The headers, the breaker's verdicts, and the client's exceptions. */
public abstract class GuardContractTests extends DeadlineTests {
    @Test
    void theDeadlineAndPriorityGoDownUnlessTheServerIsAThirdParty() throws Exception {
        HttpGuard guard = HttpGuard.of(once().build());
        TestClient client = client(guard);
        client.send(get().withHeader("seawall-timeout-ms", "5")).text();
        assertThat(server.seen.get(0).headers().getValuesList("Seawall-Timeout-Ms"))
                .containsExactly("119950");
        assertThat(lastHeader("Seawall-Priority")).isNull();
        try (Registration scope = CallContext.current()
                .withTimeout(ofMinutes(1), time)
                .withPriority(Priority.CRITICAL)
                .attach()) {
            client.send(get()).text();
            assertThat(lastHeader("Seawall-Timeout-Ms")).isEqualTo("59950");
            assertThat(lastHeader("Seawall-Priority")).isEqualTo("critical");
            client(guard.withoutContextHeaders()).send(get()).text();
            assertThat(lastHeader("Seawall-Timeout-Ms")).isNull();
            assertThat(lastHeader("Seawall-Priority")).isNull();
        }
    }

    @ParameterizedTest
    @CsvSource({"503, true", "429, true", "500, false", "404, false"})
    void aMessagesHandlerCanTellAnOutageFromItsOwnRequestsFault(int code, boolean isOutage) throws Exception {
        server.replies(status(code, "no"));
        TestClient client = client(once());
        WorkScope handling = WorkScope.forRequest();
        try (Registration attached = handling.attach()) {
            client.send(get()).text();
        }
        assertThat(handling.outageOf().isPresent()).isEqualTo(isOutage);
    }

    @ParameterizedTest
    @CsvSource({"shed, 500, CLOSED", "deadline, 59, CLOSED", "deadline, 60, OPEN", "other, 30, OPEN"})
    void whatAServerTurnsAwayCountsAsItsHeaderSays(String refused, long deadlineSeconds, CircuitBreaker.State expected)
            throws Exception {
        server.replies(status(503, "no").with("Seawall-Refused", refused));
        TestClient client = client(once().breaker(breaker));
        try (Registration scope = CallContext.current()
                .withTimeout(ofSeconds(deadlineSeconds), time)
                .attach()) {
            client.send(get()).text();
        }
        assertThat(breaker.state()).isEqualTo(expected);
    }

    @Test
    void aRefusalIsTheCauseOfAnIoExceptionAndSendsNothing() throws Exception {
        Guard guard = once().breaker(breaker).build();
        TestClient client = client(HttpGuard.of(guard));
        breaker.forceOpen();
        Throwable thrown = catchThrowable(() -> client.send(get()));
        if (has(ClientFeature.UNCHECKED_EXCEPTIONS)) {
            assertThat(thrown).hasCauseInstanceOf(CircuitOpenException.class);
        } else {
            assertThat(Causes.find(thrown, IOException.class))
                    .isExactlyInstanceOf(IOException.class)
                    .hasCauseInstanceOf(CircuitOpenException.class);
        }
        assertThat(guard.stats().calls()).isEqualTo(1);
        assertThat(server.seen).isEmpty();
    }

    @Test
    void anExpiredDeadlineSendsNothing() throws Exception {
        TestClient client = client(once());
        CallContext expired = CallContext.current().withTimeout(Duration.ZERO, time);
        assertTimedOut(callers.submit(() -> {
            try (Registration attached = expired.attach()) {
                return client.send(get());
            }
        }));
        assertThat(server.seen).isEmpty();
    }

    @Test
    void oneBadHostOpensNoOtherHostsBreaker() throws Exception {
        TestClient client = client(HttpGuard.of(once().breaker(breaker)
                        .perKey(PerKey.upTo(10).breaker())
                        .build())
                .withKeyByHost());
        ScriptedServer bad = closeLater(new ScriptedServer(Wire.HTTP_1));
        bad.replies(status(500, "down"));
        client.send(TestRequest.of("GET", bad.uri())).text();

        assertThatThrownBy(() -> client.send(TestRequest.of("GET", bad.uri())))
                .hasRootCauseInstanceOf(CircuitOpenException.class);
        assertThat(client.send(get()).text()).isEqualTo("ok");
    }
}
