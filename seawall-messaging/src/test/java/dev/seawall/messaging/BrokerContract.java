package dev.seawall.messaging;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.seawall.Retry;
import dev.seawall.jdbc.Transactions;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.testservers.TestDatabase;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What a consumer can count on, whatever the broker. */
public abstract class BrokerContract extends BrokerFixture {
    /** Ends every connection to the broker, and lets new ones in. */
    protected abstract void dropConnections() throws Exception;

    @Test
    protected void aRetryKeepsTheIdKeyHeadersAndBody() throws Exception {
        Queue<Message> seen = new ConcurrentLinkedQueue<>();
        MessageConsumer consumer = start(consumer().handle(message -> {
            seen.add(message);
            if (seen.size() == 1) {
                throw new IOException("once");
            }
        }));
        broker.publish(Message.to(queue)
                .id("é-1")
                .key("k")
                .header("traceparent", "00-ab")
                .body("żółw")
                .build());

        await().until(() -> consumer.stats().handled() == 1);
        var sent = tuple("é-1", "k", queue, Map.of("traceparent", "00-ab"), "żółw");
        assertThat(seen)
                .extracting(
                        m -> m.id().get(), m -> m.key().get(), Message::destination, Message::headers, Message::text)
                .containsExactly(sent, sent);
        assertThat(consumer.stats().retried()).isOne();
    }

    @Test
    protected void contentTypeCorrelationIdAndReplyToSurviveTheOutboxARetryTheDeadLettersAndAReplay() throws Exception {
        Queue<Message> seen = new ConcurrentLinkedQueue<>();
        start(consumer()
                .retry(Retry.attempts(2).backoff(ofMillis(1), ofMillis(1)))
                .handle(message -> {
                    seen.add(message);
                    if (seen.size() <= 2) {
                        throw new IOException("not yet");
                    }
                }));
        try (TestDatabase database = TestDatabase.h2()) {
            Outbox outbox = Outbox.create(database.pool);
            outbox.createSchema();
            Message request = Message.to(queue)
                    .contentType("application/json; charset=utf-8")
                    .correlationId("é&=1")
                    .replyTo("answers")
                    .header("h", "v")
                    .build();
            Transactions.on(database.pool).run(connection -> outbox.add(connection, request));
            assertThat(OutboxRelay.builder(outbox, broker).build().drain()).isOne();
        }
        Message dead = awaitDead(1).get(0).message();
        await().ignoreExceptions().until(() -> broker.replayDeadLetters(queue, any -> true) == 1);

        await().until(() -> seen.size() == 3);
        assertThat(seen).allSatisfy(BrokerContract::hasTheRequestsProperties);
        hasTheRequestsProperties(dead);
    }

    @Test
    protected void keysAndHeadersOfAnyBytesSurviveTheOutboxARetryTheDeadLettersAndAReplay() throws Exception {
        List<String> sent =
                List.of("0000000000000080", "00000000000000c8", "0000000000000001", "", "efbfbd", "ff".repeat(300));
        HexFormat hex = HexFormat.of();
        AtomicBoolean mended = new AtomicBoolean();
        start(consumer()
                .retry(Retry.attempts(2).backoff(ofMillis(1), ofMillis(1)))
                .handle(message -> {
                    if (!mended.get()) {
                        throw new IllegalStateException("not yet");
                    }
                    handled.add(hex.formatHex(message.keyBytes().get()) + "/"
                            + hex.formatHex(message.headerBytes("h").get()));
                }));
        try (TestDatabase database = TestDatabase.h2()) {
            Outbox outbox = Outbox.create(database.pool);
            outbox.createSchema();
            for (String each : sent) {
                Message message = Message.to(queue)
                        .key(hex.parseHex(each))
                        .header("h", hex.parseHex(each))
                        .build();
                Transactions.on(database.pool).run(connection -> outbox.add(connection, message));
            }
            assertThat(OutboxRelay.builder(outbox, broker).build().drain()).isEqualTo(sent.size());
        }
        awaitDead(sent.size());
        mended.set(true);

        await().ignoreExceptions()
                .until(() -> broker.replayDeadLetters(queue, any -> true) >= 0 && handled.size() == sent.size());
        assertThat(handled)
                .hasSameElementsAs(sent.stream().map(each -> each + "/" + each).toList());
    }

    private static void hasTheRequestsProperties(Message message) {
        assertThat(message.contentType()).contains("application/json; charset=utf-8");
        assertThat(message.correlationId()).contains("é&=1");
        assertThat(message.replyTo()).contains("answers");
        assertThat(message.headers()).isEqualTo(Map.of("h", "v"));
    }

    @Test
    protected void ourOwnCountEndsTheRetries_andAReplayStartsItAfresh() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        MessageConsumer consumer = start(consumer().handle(message -> {
            if (calls.incrementAndGet() <= 8) {
                throw new IllegalStateException("no such account");
            }
            handled.add(message.id().get());
        }));
        send(2);

        await().until(() -> consumer.stats().deadLettered() == 2);
        assertThat(awaitDead(2)).allSatisfy(dead -> {
            assertThat(dead.attempts()).isEqualTo(3);
            assertThat(dead.reason()).contains("failed 3 attempts", "no such account");
        });
        assertThat(calls).hasValue(6);

        assertThat(broker.replayDeadLetters(queue, dead -> dead.message().text().equals("m1")))
                .isOne();
        await().until(() -> handled.contains("m1"));
        assertThat(awaitDead(1).get(0).message().id()).contains("m0");
    }

    @Test
    protected void unreadableBytesAreKeptAsTheyCame_aHugeReasonIsCut_andLookingConsumesNothing() throws Exception {
        byte[] garbage = {(byte) 0xff, 0, (byte) 0xc3, 0x28};
        MessageConsumer consumer =
                start(consumer().rejectOn(NumberFormatException.class).handle(message -> {
                    throw new RuntimeException("wrapped", new NumberFormatException("x".repeat(1 << 20)));
                }));
        broker.publish(Message.to(queue).id("bad").body(garbage).build());

        for (int look = 0; look < 23; look++) { // RabbitMQ 4 would drop it at the 21st
            DeadLetter dead = awaitDead(1).get(0);
            assertThat(dead.message().body()).isEqualTo(garbage);
            assertThat(dead.reason())
                    .contains("rejected", "NumberFormatException")
                    .hasSizeLessThan(1001);
        }
        assertThat(consumer.stats().retried()).isZero();
    }

    @Test
    protected void healthyMessagesPassOneInBackoff_andShutdownLeavesThatOneAlive() throws Exception {
        MessageConsumer consumer = start(consumer()
                .retry(Retry.attempts(1000).backoff(ofSeconds(60), ofSeconds(60)))
                .handle(message -> {
                    if (message.text().equals("failing")) {
                        throw new IOException("not now");
                    }
                    handled.add(message.text());
                }));
        broker.publish(message("failing"));
        List<String> healthy = send(20);

        await().until(() -> handled.size() == 20 && consumer.stats().retried() > 0);
        consumer.close();
        assertThat(handled).containsExactlyInAnyOrderElementsOf(healthy);
        assertThat(consumer.stats().isConnected()).isFalse();
        assertThat(broker.deadLetters(queue, 10)).isEmpty();
    }

    @Test
    protected void theBacklogStaysInTheBroker_forAnotherInstanceToTake() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        MessageConsumer slow = start(consumer().concurrency(3).handle(message -> {
            release.await();
            handled.add(message.text());
        }));
        List<String> all = send(30);
        await().until(() -> slow.stats().backlog() == 27 && slow.stats().running() == 3);

        start(consumer());
        await().until(() -> handled.size() == 27);
        release.countDown();
        await().untilAsserted(() -> assertThat(handled).containsExactlyInAnyOrderElementsOf(all));
    }

    @Test
    protected void closingFinishesWhatItCan_andGivesBackTheRestWithNoAttemptSpent() throws Exception {
        CountDownLatch closing = new CountDownLatch(1);
        MessageConsumer first = start(consumer()
                .concurrency(2)
                .retry(Retry.attempts(1))
                .drainTimeout(ofSeconds(1))
                .handle(message -> {
                    closing.await();
                    if (message.text().equals("m0")) {
                        new CountDownLatch(1).await();
                    }
                    handled.add(message.text());
                }));
        send(2);
        await().until(() -> first.stats().running() == 2);

        closing.countDown();
        first.close();
        assertThat(handled).containsExactly("m1");

        start(consumer());
        await().until(() -> handled.contains("m0"));
        broker.publish(message("last"));
        await().untilAsserted(() -> assertThat(handled).containsExactly("m1", "m0", "last"));
        assertThat(broker.deadLetters(queue, 10)).isEmpty();
    }

    @Test
    protected void aHandlerThatOutlivesItsConnectionAcknowledgesNothing() throws Exception {
        CountDownLatch oldMayEnd = new CountDownLatch(1);
        AtomicBoolean first = new AtomicBoolean(true);
        MessageConsumer consumer =
                start(consumer().concurrency(2).drainTimeout(ofMillis(1)).handle(message -> {
                    (first.getAndSet(false) ? oldMayEnd : new CountDownLatch(1)).await();
                }));
        send(1);
        await().until(() -> !first.get());

        dropConnections();
        await().until(() -> consumer.stats().running() == 2); // the same message again, and likely the same tag
        oldMayEnd.countDown();
        await().until(() -> consumer.stats().handled() == 1);
        consumer.close();

        start(consumer());
        await().until(() -> handled.contains("m0"));
    }

    @Test
    protected void aMessageThatCanNeverBeSentIsToldFromItsNeighbours() throws Exception {
        start(consumer());
        Message huge =
                Message.to(queue).id("huge").body(new byte[(16 << 20) + 1]).build();

        assertThat(publishBatch(List.of(message("before"), huge, message("after"))))
                .extracting(PublishResult::status)
                .containsExactly(PublishResult.Status.SENT, PublishResult.Status.REFUSED, PublishResult.Status.SENT);
        await().untilAsserted(() -> assertThat(handled).containsOnly("before", "after"));
    }
}
