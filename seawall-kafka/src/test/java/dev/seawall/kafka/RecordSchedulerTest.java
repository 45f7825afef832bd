package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.test.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The scheduler against a model of a partition, with no broker. */
class RecordSchedulerTest {
    private static final TopicPartition NAME = new TopicPartition("t", 0);
    private static final long OWNED_FOR = SECONDS.toNanos(3);
    private static final byte[] LARGE = new byte[4 << 20];

    private final ManualTime time = ManualTime.create();
    private final List<Delivery> handedOut = new ArrayList<>();
    private RecordScheduler scheduler;
    private Partition partition;
    private OffsetAndMetadata stored = new OffsetAndMetadata(0, "");

    private void takeOver() {
        handedOut.clear();
        List<Delivery> sink = handedOut;
        RecordScheduler[] self = new RecordScheduler[1];
        scheduler = self[0] = new RecordScheduler(
                new SubscriptionRequest("g", "t", 4, 50, ofSeconds(30), ofSeconds(30), time),
                delivery -> {
                    if (self[0].equals(scheduler)) { // an earlier owner's backoffs still end
                        sink.add(delivery);
                    }
                },
                (record, marks) -> {},
                time);
        partition = scheduler.open(NAME, Checkpoint.read(stored.offset(), stored.metadata()), -1);
        scheduler.window(4, 0);
    }

    private void read(long offset, String key, int bytes) {
        var record = new ConsumerRecord<>(
                "t", 0, offset, key.getBytes(UTF_8), bytes == LARGE.length ? LARGE : new byte[bytes]);
        Envelope message = new Envelope(Long.toString(offset), key, "t", Map.of(), record.value());
        scheduler.add(
                partition,
                partition.wasFinished(offset) ? List.of() : List.of(new HeldRecord(partition, record, message)),
                offset + 1,
                -1);
    }

    private void commit(int room) {
        RecordScheduler.Commit commit = scheduler.prepareCommit();
        Checkpoint checkpoint = commit.progress().get(partition).checkpoint();
        stored = new OffsetAndMetadata(checkpoint.offset(), checkpoint.metadata(room));
        scheduler.confirm(commit, OWNED_FOR);
    }

    @ParameterizedTest
    @ValueSource(ints = {40, 100, 3900})
    void whateverHappensNoRecordIsSkipped_andNoneStartsBeforeTheEarlierOfItsKeyHaveFinished(int room) throws Exception {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            NavigableMap<Long, String> log = new TreeMap<>();
            for (long offset = 0; log.size() < 200; offset += 1 + random.nextInt(3)) {
                log.put(offset, "k" + random.nextInt(12));
            }
            NavigableMap<Long, String> unfinished = new TreeMap<>(log);
            stored = new OffsetAndMetadata(0, "");
            takeOver();
            for (int step = 0; !unfinished.isEmpty(); step++) {
                assertThat(step).as("seed %d ends", seed).isLessThan(50_000);
                int choice = random.nextInt(200);
                Long next = log.ceilingKey(partition.position);
                if (choice == 0) {
                    takeOver();
                } else if (choice < 20) {
                    commit(room);
                    assertThat(stored.offset()).isLessThanOrEqualTo(unfinished.firstKey());
                    assertThat(stored.metadata().length()).isLessThan(room + 50);
                } else if (choice < 30) {
                    time.advance(ofMillis(300));
                    scheduler.makeRoom();
                } else if (choice < 110 && next != null && scheduler.full(false).isEmpty()) {
                    // Like a poll, it can bring more than fits, and some seeds' records are large enough for that.
                    int bytes = seed % 2 == 0 ? 0 : LARGE.length;
                    log.tailMap(next).entrySet().stream()
                            .limit(6)
                            .forEach(each -> read(each.getKey(), each.getValue(), bytes));
                } else if (!handedOut.isEmpty()) {
                    Delivery delivery = handedOut.remove(random.nextInt(handedOut.size()));
                    long offset = Long.parseLong(delivery.envelope().id());
                    assertThat(unfinished.headMap(offset).values())
                            .as("seed %d", seed)
                            .doesNotContain(log.get(offset));
                    if (random.nextInt(5) == 0) {
                        delivery.retry(Map.of(HistoryHeaders.ATTEMPTS, "1"), ofMillis(random.nextInt(3000)));
                    } else {
                        unfinished.remove(offset);
                        delivery.acknowledge();
                    }
                }
            }
        }
    }

    @Test
    void nothingStartsBeforeTheFirstCommit_norOnceTheGroupMayHaveGivenUpOnUs() throws Exception {
        takeOver();
        read(0, "a", 0);
        assertThat(handedOut).isEmpty();
        commit(3900);

        time.advance(Duration.ofNanos(OWNED_FOR));

        assertThat(handedOut.remove(0).begin()).isFalse();
        assertThat(handedOut).isEmpty();
        commit(3900);
        assertThat(handedOut.remove(0).begin()).isTrue();
    }

    @Test
    void aRecordThatWaitsForAThreadDoesNotStartOnceItsPartitionIsLeaving() throws Exception {
        takeOver();
        read(0, "a", 0);
        commit(3900);

        scheduler.beginLeaving(List.of(NAME));

        assertThat(handedOut.get(0).begin()).isFalse();
    }

    @Test
    void largeRecordsFillAPartitionSoonerThanSmallOnes() {
        takeOver();
        int count = 0;
        while (scheduler.full(false).isEmpty()) {
            read(count++, "a", 4 << 20);
        }

        assertThat(count).isEqualTo(8);
    }

    @Test
    void theFirstFormatIsReadAndWritten() {
        String first =
                "seawall1 at=100 open epoch=5 watch=20 crashes2=3 running=3,4 attempts1=0 unfinished=0,3,4 end=12";

        Checkpoint read = Checkpoint.read(100, first);

        assertThat(read)
                .isEqualTo(new Checkpoint(
                        100,
                        112,
                        5,
                        new TreeSet<>(Set.of(100L, 103L, 107L)),
                        true,
                        120,
                        new TreeSet<>(Set.of(103L, 107L)),
                        new TreeMap<>(Map.of(103L, 2)),
                        new TreeMap<>(Map.of(100L, 1))));
        assertThat(read.metadata(3900)).isEqualTo(first);
        assertThat(Checkpoint.read(99, first)).isEqualTo(Checkpoint.at(99));
        assertThat(Checkpoint.read(100, first + "9".repeat(30))).isEqualTo(Checkpoint.at(100));
    }

    @Test
    void aRecordBackFromItsBackoffGoesBehindThoseThatHaveNotBeenTried() throws Exception {
        takeOver();
        scheduler.window(1, 0);
        List.of(0, 1, 2).forEach(offset -> read(offset, "k" + offset, 0));
        commit(3900);
        handedOut.get(0).retry(Map.of(), ofMillis(1));
        time.advance(ofMillis(1));

        handedOut.get(1).acknowledge();

        assertThat(handedOut.get(2).envelope().key()).isEqualTo("k2");
    }
}
