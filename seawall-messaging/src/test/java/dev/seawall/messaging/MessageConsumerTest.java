package dev.seawall.messaging;

import static dev.seawall.messaging.BrokerFixture.await;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchException;

import dev.seawall.CallContext;
import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.Retry;
import dev.seawall.TimeSource;
import dev.seawall.internal.ClassLoaders;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.Verdict;
import dev.seawall.test.ManualTime;
import dev.seawall.testservers.Databases;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class MessageConsumerTest {
    private final ManualTime time = ManualTime.create();
    private final InMemoryBroker broker = InMemoryBroker.create(time);
    private final Queue<String> handled = new ConcurrentLinkedQueue<>();
    private final MessageConsumer.Builder builder = MessageConsumer.builder("billing")
            .from(broker, "orders")
            .timeSource(time)
            .attemptTimeout(Duration.ofDays(1))
            .handle(message -> handled.add(message.text()));

    private void send(String... texts) throws Exception {
        for (String text : texts) {
            broker.publish(Message.to("orders").id(text).body(text).build());
        }
    }

    private void passTimeUntil(Callable<Boolean> condition) {
        await().pollInterval(ofMillis(1)).until(() -> {
            time.advance(ofMillis(500));
            return condition.call();
        });
    }

    private List<DeadLetter> dead() throws Exception {
        return broker.deadLetters("orders", 100);
    }

    private static CallTimeoutException timeout() {
        return new CallTimeoutException("tax", CallTimeoutException.TIMEOUT, ofSeconds(1), null);
    }

    static Stream<Exception> outages() {
        Guard off = Guard.builder("tax")
                .timeout(ofSeconds(1))
                .enabledWhen(() -> false)
                .build();
        return Stream.of(
                timeout(),
                catchException(() -> off.run(() -> {})),
                new ConnectException(),
                new SQLException("shutting down", "57P01"));
    }

    @Test
    void anExceptionThatTheRetryLeavesOutIsDeadLetteredAtOnce() throws Exception {
        builder.retry(Retry.attempts(3).onlyOn(RuntimeException.class).neverOn(ArithmeticException.class));
        Map<String, Exception> thrown = Map.of(
                "listed",
                new IllegalStateException(),
                "unlisted",
                new Exception(),
                "barred",
                new ArithmeticException());
        try (var consumer = builder.handle(message -> {
                    handled.add(message.text());
                    throw thrown.get(message.text());
                })
                .start()) {
            send("listed", "unlisted", "barred");
            passTimeUntil(() -> dead().size() == 3);
            assertThat(handled).containsExactlyInAnyOrder("listed", "listed", "listed", "unlisted", "barred");
        }
    }

    @ParameterizedTest
    @MethodSource("outages")
    void anOutageOfAnyLengthSpendsNoAttempt_andPoisonStillDiesAfterIt(Exception outage) throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicInteger calls = new AtomicInteger();
        builder.concurrency(4).retry(Retry.attempts(1)).outagePatience(ofSeconds(5));
        try (var consumer = builder.handle(message -> {
                    calls.incrementAndGet();
                    if (down.get() || message.text().equals("poison")) {
                        throw new IllegalStateException("wrapped", down.get() ? outage : null);
                    }
                    handled.add(message.text());
                })
                .start()) {
            send("poison");
            for (int i = 0; i < 200; i++) {
                send("m" + i);
            }
            passTimeUntil(() -> consumer.stats().isPaused() && time.elapsed().toSeconds() > 120);
            assertThat(dead()).isEmpty();
            assertThat(calls.get())
                    .as("each message once, and about one probe a second")
                    .isLessThan(201 + (int) time.elapsed().toSeconds() + 25);

            down.set(false);
            passTimeUntil(() -> broker.size("orders") == 0);
            assertThat(handled).hasSize(200);
            assertThat(dead())
                    .singleElement()
                    .returns("poison", dead -> dead.message().text());
        }
    }

    @ParameterizedTest
    @CsvSource({"200, 3, 1", "200, 3, 16", "1500, 1, 4"})
    void aRunOfKeysThatFailDoesNotHoldUpTheHealthyOnes(int failing, int rounds, int concurrency) throws Exception {
        for (int round = 0; round < rounds; round++) {
            for (int key = 0; key < 2000; key++) {
                broker.publish(
                        Message.to("orders").key("k" + key).body("" + key).build());
            }
        }
        try (var consumer = builder.concurrency(concurrency)
                .timeSource(TimeSource.system())
                .handle(message -> {
                    if (Integer.parseInt(message.text()) < failing) {
                        throw new ConnectException();
                    }
                })
                .start()) {
            await().atMost(ofMinutes(1)).until(() -> consumer.stats().handled() == (2000L - failing) * rounds);
            assertThat(dead()).isEmpty();
        }
    }

    @Test
    void aLongOutageDoesNotSpinThroughALargeBacklog() throws Exception {
        for (int i = 0; i < 20_000; i++) {
            send("m" + i);
        }
        try (var consumer = builder.concurrency(8)
                .handle(message -> {
                    throw new ConnectException();
                })
                .start()) {
            passTimeUntil(() -> consumer.stats().isPaused() && time.elapsed().toSeconds() > 300);
            assertThat(consumer.stats().deferred())
                    .isLessThan(3000 + 11 * time.elapsed().toSeconds());
        }
    }

    @ParameterizedTest
    @CsvSource({"503, false, true", "500, false, false", "503, true, false"})
    void aHandlerThatThrowsForAGuardedClientsResponseWaitsIfThatWasAnOutage(
            int status, boolean fallsBack, boolean waits) throws Exception {
        Guard tax = Guard.builder("tax").timeout(ofSeconds(1)).build();
        Operation<Integer> request = Operation.of(new CallAdapter<>() {
            @Override
            public Verdict judgeResult(Integer answer) {
                return answer == 503 ? Verdict.FAILURE.asOutage() : Verdict.FAILURE;
            }
        });
        try (var consumer = builder.retry(Retry.attempts(1))
                .handle(message -> {
                    int answer =
                            fallsBack ? tax.call(request, () -> status, failure -> 0) : tax.call(request, () -> status);
                    throw new IllegalStateException("status " + answer);
                })
                .start()) {
            send("m");
            passTimeUntil(
                    () -> consumer.stats().deferred() > 5 || consumer.stats().deadLettered() > 0);
            assertThat(dead()).hasSize(waits ? 0 : 1);
        }
    }

    @Test
    void theHandlerHasTheClassLoaderOfTheCodeThatStartedIt() throws Exception {
        CompletableFuture<ClassLoader> seen = new CompletableFuture<>();
        try (URLClassLoader own = new URLClassLoader(new URL[0]);
                Registration used = ClassLoaders.use(own);
                var consumer = builder.handle(message -> seen.complete(ClassLoaders.current()))
                        .start()) {
            send("m");
            assertThat(seen).succeedsWithin(ofSeconds(30)).isSameAs(own);
        }
    }

    @Test
    void aMessageThatAloneTimesOutDiesOnceThePatienceIsSpent() throws Exception {
        try (var consumer = builder.outagePatience(ofMinutes(2))
                .retry(Retry.attempts(2))
                .handle(message -> {
                    if (message.text().equals("slow")) {
                        throw timeout();
                    }
                })
                .start()) {
            send("slow");
            passTimeUntil(() -> {
                send("healthy");
                return consumer.stats().deadLettered() == 1;
            });
            assertThat(time.elapsed()).isGreaterThan(ofSeconds(100));
            assertThat(dead().get(0).reason()).contains("failed 2 attempts", "'tax' passed its timeout");
        }
    }

    @Test
    void aHandlerThatHangsIsInterruptedAtItsDeadline_andThatCostsAnAttempt() throws Exception {
        try (var consumer = builder.attemptTimeout(ofSeconds(30))
                .retry(Retry.attempts(2))
                .handle(message -> {
                    handled.add("deadline " + CallContext.current().remaining().isPresent());
                    new CountDownLatch(1).await();
                })
                .start()) {
            send("hangs");
            passTimeUntil(() -> consumer.stats().deadLettered() == 1);
            assertThat(handled).containsExactly("deadline true", "deadline true");
            assertThat(dead().get(0).reason()).contains("the handler of 'billing' passed its timeout of 30 s");
        }
    }

    @Test
    void aDeadlineThatPassesInsideAGuardedDependencyIsAnOutage() throws Exception {
        Guard tax = Guard.builder("tax").timeout(ofSeconds(60)).timeSource(time).build();
        try (var consumer = builder.attemptTimeout(ofSeconds(5))
                .retry(Retry.attempts(1))
                .handle(message -> tax.run(new CountDownLatch(1)::await))
                .start()) {
            send("waits");
            passTimeUntil(() -> consumer.stats().deferred() + consumer.stats().deadLettered() > 0);
            assertThat(dead()).isEmpty();
        }
    }

    @Test
    void anErrorOrALeftInterruptHarmsNoOtherMessage() throws Exception {
        try (var consumer = builder.retry(Retry.attempts(1))
                .handle(message -> {
                    if (message.text().equals("deep")) {
                        Thread.currentThread().interrupt();
                        throw new StackOverflowError();
                    }
                    handled.add("interrupted " + Thread.currentThread().isInterrupted());
                })
                .start()) {
            send("deep", "next");
            await().until(() -> consumer.stats().handled() == 1);
            assertThat(handled).containsExactly("interrupted false");
            assertThat(dead().get(0).reason()).contains("StackOverflowError");
        }
    }

    @Test
    void concurrencyGrowsWithTheBacklogAndShrinksWhenIdle() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        try (var consumer =
                builder.concurrency(2, 12).handle(message -> release.await()).start()) {
            for (int i = 0; i < 50; i++) {
                send("m" + i);
            }
            passTimeUntil(() -> consumer.stats().saturation() > 0.99);
            assertThat(consumer.stats().running()).isEqualTo(12);
            assertThat(consumer.stats().backlog()).isEqualTo(38);

            release.countDown();
            passTimeUntil(() -> consumer.stats().concurrency() == 2);
            assertThat(consumer.stats().handled()).isEqualTo(50);
            assertThat(consumer.stats().saturation()).isLessThan(0.1);
        }
    }

    @Test
    void shutdownDuringALongBackoffIsPrompt_andTheMessageComesBack() throws Exception {
        builder.retry(Retry.attempts(2).backoff(ofSeconds(60), ofSeconds(60)));
        try (var consumer = builder.handle(message -> {
                    throw new IOException();
                })
                .start()) {
            send("later");
            await().until(() -> consumer.stats().retried() == 1);
        }
        assertThat(time.elapsed()).isZero();
        try (var next = builder.handle(message -> handled.add(message.text())).start()) {
            passTimeUntil(() -> next.stats().handled() == 1);
        }
        assertThat(dead()).isEmpty();
    }

    @Test
    void underASupervisorAnUnreachableBrokerIsNoFailure() throws Exception {
        broker.setReachable(false);
        MessageConsumer billing = builder.build();
        try (var supervisor =
                Supervisor.builder("background").worker("billing", billing::run).start()) {
            passTimeUntil(() -> time.elapsed().toSeconds() > 60);
            broker.setReachable(true);
            send("m");
            passTimeUntil(() -> handled.contains("m"));
            assertThat(supervisor.restartCount()).isZero();
            assertThatThrownBy(billing::run).hasMessageContaining("running already");
        }
        assertThat(billing.stats().isConnected()).isFalse();
    }

    @Test
    void anInterceptorSeesEachHandling_butCannotAcknowledgeUndoneWork() throws Exception {
        try (var consumer = builder.retry(Retry.attempts(1))
                .intercept((message, handling) -> {
                    try {
                        if (!message.text().equals("skipped")) {
                            handling.run();
                        }
                    } catch (IOException swallowed) {
                        handled.add("saw " + swallowed.getMessage());
                    }
                })
                .handle(message -> {
                    throw new IOException(message.text());
                })
                .start()) {
            send("skipped", "fails");
            await().until(() -> consumer.stats().deadLettered() == 2);
            assertThat(handled).containsExactly("saw fails");
        }
    }

    @Test
    void handleOnceSkipsRepeats_andDeadLettersWhatHasNoUsableId() throws Exception {
        try (var pool = Databases.pool(Databases.newH2(), 2)) {
            Inbox inbox = Inbox.create(pool);
            inbox.createSchema();
            send("a", "a", "x".repeat(300));
            broker.publish(Message.to("orders").body("no id").build());
            TransactionalHandler record = (message, connection) -> handled.add(message.text());
            try (var consumer = builder.handleOnce(inbox, record).start()) {
                await().until(() -> consumer.stats().deadLettered() == 2);
            }
            assertThat(dead().get(0).reason()).contains("cannot store");
            assertThat(dead().get(1).reason()).contains("has no id");

            broker.replayDeadLetters("orders", dead -> dead.message().id().isEmpty());
            try (var consumer = builder.handleOnce(inbox, Message::text, record).start()) {
                await().until(() -> consumer.stats().handled() == 1);
            }
            assertThat(handled).containsExactly("a", "no id");
        }
    }
}
