package dev.seawall.messaging;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.Retry;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.testservers.TestDatabase;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** A relay that has a handler in place of a broker. */
abstract class OutboxHandlerContract extends OutboxFixture {
    private final Queue<String> began = new ConcurrentLinkedQueue<>();
    private final Queue<String> handled = new ConcurrentLinkedQueue<>();

    OutboxHandlerContract(TestDatabase database) {
        super(database);
    }

    private OutboxRelay.Builder relayTo(MessageHandler handler) {
        return OutboxRelay.builder(outbox, message -> {
                    began.add(message.id().orElseThrow());
                    handler.handle(message);
                    handled.add(message.id().orElseThrow());
                })
                .pollInterval(ofMillis(5))
                .retry(Retry.attempts(3).backoff(ofMillis(1), ofMillis(1)));
    }

    private static Supervisor two(OutboxRelay.Builder relays) {
        return Supervisor.builder("relays")
                .worker("one", relays.build()::run)
                .worker("other", relays.build()::run)
                .start();
    }

    private void awaitEmpty() {
        await().atMost(PATIENCE).until(() -> outbox.status().backlog() == 0);
    }

    @Test
    void eachMessageIsHandledOnceAndInKeyOrder_throughFailuresAndSlowCalls() throws Exception {
        fill(600, "", number -> "key" + number % 20);
        Random random = new Random(1);
        Map<String, Integer> luck = new ConcurrentHashMap<>();
        for (int id = 0; id < 600; id++) {
            luck.put(Integer.toString(id), random.nextInt(20));
        }
        try (Supervisor relays = two(relayTo(message -> {
                    Integer first = luck.remove(message.id().orElseThrow());
                    if (first != null && first < 3) {
                        Thread.sleep(first == 0 ? 0 : 40); // longer than a batch waits
                        if (first < 2) {
                            throw new IllegalStateException();
                        }
                    }
                })
                .concurrency(4))) {
            awaitEmpty();
        }

        assertThat(handled).hasSize(600).doesNotHaveDuplicates();
        assertThat(handled.stream()
                        .map(Integer::valueOf)
                        .collect(Collectors.groupingBy(id -> id % 20))
                        .values())
                .allSatisfy(ofOneKey -> assertThat(ofOneKey).isSorted());
    }

    @Test
    void aHandlerThatHangsHoldsUpOnlyItsKey_andNoOtherRelayTakesItsMessage() throws Exception {
        CountDownLatch answer = new CountDownLatch(1);
        add("a1", "a2");
        try (Supervisor relays = two(relayTo(message -> {
            if (message.id().orElseThrow().equals("a1")) {
                answer.await();
            }
        }))) {
            for (String id : List.of("j1", "b1", "j2")) {
                add(id);
                await().atMost(PATIENCE).until(() -> handled.contains(id));
            }
            assertThat(began).doesNotContain("a2");
            answer.countDown();
            awaitEmpty();
        }
        assertThat(began).containsExactlyInAnyOrder("a1", "a2", "j1", "b1", "j2");
    }

    @Test
    void whatKeepsFailingOrIsRejectedIsParked_andAnOutageSpendsNoAttempts() throws Exception {
        AtomicInteger outages = new AtomicInteger(4);
        add("f1", "f2", "r1", "o1", "s1");
        try (Supervisor relays = two(relayTo(message -> {
                    switch (message.id().orElseThrow()) {
                        case "f1" -> throw new IllegalStateException("no such mailbox");
                        case "r1" -> throw new MessageRejectedException("no address");
                        case "s1" -> new CountDownLatch(1).await();
                        default -> {
                            if (outages.getAndDecrement() > 0) {
                                throw new ConnectException();
                            }
                        }
                    }
                })
                .attemptTimeout(ofMillis(300)))) {
            await().atMost(PATIENCE)
                    .until(() -> handled.contains("o1") && outbox.status().parked() == 3);
        }

        assertThat(outbox.parked(10)).extracting(ParkedMessage::attempts).containsExactlyInAnyOrder(3, 1, 3);
        assertThat(outbox.parked(10).toString()).contains("no such mailbox", "no address");
        assertThat(began).doesNotContain("f2");
    }

    @Test
    void stoppingAndDrainingWaitForARunningHandler() throws Exception {
        add("a1", "a2");
        assertThat(relayTo(message -> Thread.sleep(60)).build().drain()).isEqualTo(2);

        add("a3");
        try (Supervisor relays = two(relayTo(message -> Thread.sleep(500)))) {
            await().pollInterval(ofMillis(5)).atMost(PATIENCE).until(() -> began.contains("a3"));
        }
        assertThat(outbox.status().backlog()).isZero();
        assertThat(handled).containsExactly("a1", "a2", "a3");
    }
}
