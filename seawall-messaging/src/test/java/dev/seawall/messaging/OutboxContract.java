package dev.seawall.messaging;

import static dev.seawall.messaging.BrokerFixture.await;
import static dev.seawall.testservers.TestDatabase.atOnce;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import dev.seawall.Retry;
import dev.seawall.jdbc.Transactions;
import dev.seawall.jdbc.internal.SqlStates;
import dev.seawall.lifecycle.Supervisor;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.test.ManualTime;
import dev.seawall.testservers.TestDatabase;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

abstract class OutboxContract extends OutboxFixture {
    OutboxContract(TestDatabase database) {
        super(database);
    }

    private static String[] ids(String key, int count) {
        return IntStream.range(0, count).mapToObj(i -> key + i).toArray(String[]::new);
    }

    @Test
    void whatCommitsArrivesIntactAndNothingElse() throws Exception {
        byte[] large = new byte[3 << 20];
        new Random(1).nextBytes(large);
        Message rich = Message.to("q")
                .header("traceparent", "00-ab-cd-01")
                .header("a=&b", "+%\0 é😀")
                .header("empty", "")
                .body(large)
                .build();
        String id;
        try (Connection connection = source.getConnection()) {
            assertThatThrownBy(() -> outbox.add(connection, rich)).hasMessageContaining("autocommit");
            connection.setAutoCommit(false);
            assertThatThrownBy(() -> outbox.add(
                            connection, rich.toBuilder().body(new byte[4 << 20]).build()))
                    .hasMessageContaining("4 MiB");
            outbox.add(connection, message("a rolled back"));
            connection.rollback();
            id = outbox.add(connection, rich);
            connection.commit();
        }
        assertThat(relay().build().drain()).isEqualTo(1);
        Message sent = new Message(broker.stored.element());
        assertThat(sent.id()).contains(id);
        assertThat(sent.key()).isEmpty();
        assertThat(sent.headers()).containsExactlyEntriesOf(rich.headers());
        assertThat(Arrays.equals(sent.body(), large)).isTrue();
        assertThat(outbox.status()).hasToString("OutboxStatus[backlog 0, oldest 0 ms, parked 0]");
    }

    @Test
    void aRowThatCommitsAfterALaterOneIsPublishedAndItsKeysWritersWait() throws Exception {
        add("a0");
        try (Connection slow = source.getConnection()) {
            slow.setAutoCommit(false);
            outbox.add(slow, message("a4"));
            var waiting = new FutureTask<>(() -> {
                add("a6");
                return true;
            });
            new Thread(waiting).start();
            add("j5");
            assertThat(database.number("SELECT COUNT(DISTINCT lane) FROM seawall_outbox"))
                    .isEqualTo(1);
            relay().build().drain();
            assertThatThrownBy(() -> waiting.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            slow.commit();
            waiting.get();
        }
        relay().build().drain();
        assertThat(broker.ids()).containsExactly("a0", "j5", "a4", "a6");
    }

    @Test
    void aRefusedRowIsParkedAndOnlyItsKeyWaitsHoweverLong() throws Exception {
        fill(2600, "a", i -> "a");
        add("j0");
        broker.script = message ->
                message.id().equals("a1") ? PublishResult.refused("\0" + "no".repeat(9000)) : PublishResult.SENT;
        List<ParkedMessage> reported = new ArrayList<>();
        OutboxRelay relay = relay().onParked(reported::add).build();
        relay.drain();
        add("a2600", "j1");
        relay.drain();

        assertThat(broker.ids()).containsExactly("a0", "j0", "j1");
        assertThat(outbox.parked(10)).usingRecursiveComparison().isEqualTo(reported);
        assertThat(reported).singleElement().satisfies(parked -> {
            assertThat(parked.id()).isEqualTo("a1");
            assertThat(parked.reason()).hasSize(1000);
        });
        OutboxStatus status = outbox.status();
        assertThat(List.of(status.backlog(), status.parked())).containsExactly(2600L, 1L);
        assertThat(status.oldestAge()).isPositive().isLessThan(PATIENCE);

        broker.script = message -> PublishResult.SENT;
        assertThat(List.of(outbox.release("a2"), outbox.release("a1"), outbox.release("a1")))
                .containsExactly(false, true, false);
        add("a2601");
        relay.drain();
        assertThat(broker.ids().stream().filter(id -> id.startsWith("a"))).containsExactly(ids("a", 2602));
        assertThat(database.number("SELECT COUNT(*) FROM seawall_outbox_hold")).isZero();
    }

    @Test
    void anIdleRelayPausesOnTheClockThatItWasGiven() throws Exception {
        ManualTime time = ManualTime.create();
        OutboxRelay relay = relay().pollInterval(ofSeconds(30)).timeSource(time).build();
        var running = new FutureTask<>(() -> {
            relay.run();
            return true;
        });
        new Thread(running).start();
        try {
            time.awaitSleepers(1);
            add("a0");
            assertThat(broker.ids()).isEmpty();
            time.advance(ofSeconds(30));
            await().pollInterval(ofMillis(10)).until(() -> relay.sentCount() == 1);
        } finally {
            running.cancel(true);
        }
    }

    @Test
    void anUnroutableRowBacksOffIsParkedAndCanBeDiscarded() throws Exception {
        add("a0", "a1");
        var tries = new AtomicInteger();
        broker.script = message -> message.id().equals("a0")
                ? PublishResult.unroutable("try " + tries.incrementAndGet())
                : PublishResult.SENT;
        OutboxRelay relay = relay().retry(Retry.attempts(3).backoff(ofMillis(5), ofMillis(5)))
                .build();
        await().pollInterval(ofMillis(10))
                .until(() -> relay.drain() == 0 && outbox.status().parked() == 1);
        relay.drain();
        assertThat(tries).hasValue(3);
        assertThat(outbox.parked(1).get(0).reason()).isEqualTo("try 3");
        assertThat(outbox.discard("a0")).isTrue();
        relay.drain();
        assertThat(broker.ids()).containsExactly("a1");

        add("a0");
        OutboxRelay patient = relay().retry(Retry.attempts(3).backoff(Duration.ofDays(999), Duration.ofDays(999)))
                .build();
        patient.drain();
        patient.drain();
        assertThat(tries).hasValue(4);
    }

    @Test
    void anOutageParksNothingAndOneFullQueueStarvesNoOther() throws Exception {
        fill(2600, "a", i -> "a");
        add("j0", "b0");
        broker.script = message -> PublishResult.unreachable("away");
        OutboxRelay relay = relay().retry(Retry.attempts(1)).build();
        for (int i = 0; i < 3; i++) {
            assertThat(relay.drain()).isZero();
        }
        broker.script = message -> message.key().equals("a") ? PublishResult.unreachable("full") : PublishResult.SENT;
        try (Supervisor supervisor =
                Supervisor.builder("outbox").worker("relay", relay::run).start()) {
            await().until(() -> broker.stored.size() == 2);
            assertThat(outbox.status().parked()).isZero();
            broker.script = message -> PublishResult.SENT;
            await().until(() -> outbox.status().backlog() == 0);
            assertThat(supervisor.restartCount()).isZero();
        }
        assertThat(broker.ids().subList(2, 2602)).containsExactly(ids("a", 2600));
        assertThat(relay.sentCount()).isEqualTo(2602);
    }

    /** An open transaction's rows must hold up neither the moving of a long key nor the deleting of what was sent. */
    @Test
    void aLongKeyIsSetAsideAndSentPastTheRowsOfAnOpenTransaction() throws Exception {
        fill(2600, "a", i -> "a");
        try (Connection open = source.getConnection()) {
            open.setAutoCommit(false);
            outbox.add(open, message("j0"));
            add("a2600");
            broker.script = message -> {
                Thread.sleep(message.id().equals("a0") ? 150 : 0); // which uses up the first batch's time
                return PublishResult.SENT;
            };
            relay().build().drain();
            open.commit();
        }
        assertThat(broker.ids()).containsExactly(ids("a", 2601));
        assertThat(relay().build().drain()).isOne();
    }

    @Test
    void aStalledRelayIsOvertakenAndCanOnlyRepeat() throws Exception {
        add("a0", "a1", "a2");
        var stalled = new CountDownLatch(1);
        var wake = new CountDownLatch(1);
        broker.script = message -> {
            if (message.id().equals("a1") && stalled.getCount() == 1) {
                stalled.countDown();
                wake.await();
                return PublishResult.refused("too late to matter");
            }
            return PublishResult.SENT;
        };
        var first = new FutureTask<>(relay().claimTime(ofSeconds(1)).build()::drain);
        new Thread(first).start();
        stalled.await();
        add("a3");
        await().until(() -> relay().build().drain() > 0);
        wake.countDown();
        first.get();
        add("a4");
        relay().build().drain();
        assertThat(broker.ids()).containsExactly("a0", "a0", "a1", "a2", "a3", "a4");
        assertThat(outbox.status().parked()).isZero();
    }

    @Test
    void aRelayThatFreezesInsideItsTransactionLosesItsLane() throws Exception {
        assumeFalse(database.url.startsWith("jdbc:h2"), "H2 freezes with the process that it runs in");
        add("a0");
        var frozen = new CountDownLatch(1);
        var wake = new CountDownLatch(1);
        try (var pool = new HikariDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                Connection real = database.pool.getConnection();
                return (Connection) Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, values) -> {
                            if (values != null && String.valueOf(values[0]).startsWith("UPDATE seawall_outbox_lane")) {
                                frozen.countDown();
                                wake.await();
                            }
                            try {
                                return method.invoke(real, values);
                            } catch (InvocationTargetException e) {
                                throw e.getCause();
                            }
                        });
            }
        }) {
            var first = new FutureTask<>(OutboxRelay.builder(Outbox.create(pool), broker.broker())
                    .claimTime(ofSeconds(2))
                    .build()::drain);
            new Thread(first).start();
            frozen.await();

            await().atMost(PATIENCE).until(() -> relay().build().drain() == 1);

            wake.countDown();
            assertThatThrownBy(first::get).cause().matches(failure -> SqlStates.mayPass((SQLException) failure));
        } finally {
            wake.countDown();
        }
        assertThat(broker.ids()).containsExactly("a0");
        if (!database.url.startsWith("jdbc:postgresql")) {
            assertThat(database.number("SELECT @@SESSION.wait_timeout = @@GLOBAL.wait_timeout"))
                    .isOne();
        }
    }

    @Test
    void keysThatAreNoTextKeepTheirBytes_andOneThatIsParkedHoldsNoOther() throws Exception {
        byte[] refused = {0, (byte) 128};
        byte[] healthy = {0, (byte) 200};
        broker.script = message -> message.id().equals("first") ? PublishResult.refused("no") : PublishResult.SENT;
        Transactions.on(source).run(connection -> {
            outbox.add(connection, Message.to("q").id("first").key(refused).build());
            outbox.add(connection, Message.to("q").id("second").key(refused).build());
            outbox.add(connection, Message.to("q").id("other").key(healthy).build());
        });

        assertThat(relay().build().drain()).isOne();
        assertThat(outbox.parked(10))
                .singleElement()
                .satisfies(parked -> assertThat(parked.key()).contains("0x0080"));
        outbox.discard("first");
        assertThat(relay().build().drain()).isOne();

        assertThat(broker.stored)
                .map(sent -> new Message(sent).keyBytes().get())
                .containsExactly(healthy, refused);
        assertThat(broker.stored).allMatch(sent -> sent.headers().isEmpty());
    }

    /** Each writer numbers its message while it has the key's turn, so the numbers are the order of the commits. */
    @Test
    void threeRelaysKeepEachKeysCommitOrderThroughFailures() throws Exception {
        var faults = new Random(7);
        broker.script = message -> switch (faults.nextInt(40)) {
            case 0 -> PublishResult.unroutable("not now");
            case 1 -> {
                broker.stored.add(message); // stored, but the confirm is lost
                yield PublishResult.unroutable("no confirm");
            }
            default -> PublishResult.SENT;
        };
        Supervisor.Builder relays = Supervisor.builder("relays");
        for (int i = 0; i < 3; i++) {
            relays.worker(
                    "relay " + i,
                    relay().retry(Retry.attempts(99).backoff(ofMillis(1), ofMillis(5)))
                            .build()::run);
        }
        Map<String, List<String>> committed = new ConcurrentHashMap<>();
        var writers = new AtomicInteger();
        try (Supervisor supervisor = relays.start()) {
            atOnce(4, () -> {
                int writer = writers.getAndIncrement();
                var random = new Random(writer);
                for (int i = 0; i < 150; i++) {
                    String key = String.valueOf((char) ('a' + random.nextInt(10)));
                    String id = key + writer + "-" + i;
                    Transactions.on(source).run(connection -> {
                        outbox.add(connection, message(id));
                        committed
                                .computeIfAbsent(key, any -> new CopyOnWriteArrayList<>())
                                .add(id);
                        Thread.sleep(random.nextInt(2));
                    });
                }
                return true;
            });
            await().until(() -> outbox.status().backlog() == 0);
            assertThat(supervisor.restartCount()).isZero();
        }
        Map<String, List<String>> firstDeliveries =
                broker.ids().stream().distinct().collect(Collectors.groupingBy(id -> id.substring(0, 1)));
        assertThat(firstDeliveries).isEqualTo(committed);
    }
}
