package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.QueueRefusedException;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** What the consumer's own thread sees of a {@link GroupMember}, which runs on another. */
final class KafkaSubscription implements Subscription {
    private static final long ASK_EVERY = SECONDS.toNanos(1);
    private static final long LOOK_AT_TOPICS_EVERY = SECONDS.toNanos(10);

    private final SubscriptionRequest request;
    private final ClientSettings settings;
    private final Topics topics;
    private final DeadLetterTopic deadLetters;
    private final SideTopics sideTopics;
    private final Map<String, Uuid> consumed;
    private final RecordScheduler scheduler;
    private final MissedRecords missed;
    private final HandledReplays handledReplays;
    private final GroupMember member;
    private final Consumer<KafkaSubscription> onClose;

    private volatile Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo> ends = Map.of();
    private volatile boolean topicsChanged;
    private Future<?> endsAnswer = CompletableFuture.completedFuture(true);
    private Future<?> topicsAnswer = endsAnswer;
    private long askedAt = System.nanoTime() - ASK_EVERY;
    private boolean topicsAreAway;

    KafkaSubscription(
            SubscriptionRequest request,
            Consumer<Delivery> receiver,
            ClientSettings settings,
            Topics topics,
            DeadLetterTopic deadLetters,
            Consumer<KafkaSubscription> onClose)
            throws IOException, InterruptedException {
        this.request = request;
        this.settings = settings;
        this.topics = topics;
        this.deadLetters = deadLetters;
        this.sideTopics = deadLetters.sideTopics;
        this.onClose = onClose;
        this.consumed = sideTopics.prepare(0).consumed();
        this.missed = new MissedRecords(request.consumer());
        this.handledReplays = new HandledReplays(settings, topics);
        this.scheduler = new RecordScheduler(
                request,
                receiver,
                (record, marks) -> deadLetters.add(request.consumer(), record, marks),
                TimeSource.system());
        this.member = new GroupMember(request, settings, topics, consumed, scheduler, missed);
        member.start();
    }

    @Override
    public void window(int needed, int readAhead) {
        scheduler.window(needed, readAhead);
    }

    @Override
    public long backlog() throws IOException, InterruptedException {
        member.throwIfEnded();
        watchTopics();
        if (System.nanoTime() - askedAt >= ASK_EVERY) {
            ask();
            for (Partition each : scheduler.beingRead()) {
                if (each.holdsReplays && isConnected()) {
                    handledReplays.deleteIfDue(each.name, each.committed);
                }
            }
            askedAt = System.nanoTime();
        }
        Map<TopicPartition, Long> known = new HashMap<>();
        ends.forEach((partition, end) -> known.put(partition, end.offset()));
        return scheduler.backlog(known);
    }

    @Override
    public boolean isConnected() {
        return member.isInTouch(settings.timeout.toNanos())
                && (!topicsAreAway || !scheduler.partitions().isEmpty());
    }

    @Override
    public long takeMissed() {
        return missed.takeCount();
    }

    @Override
    public List<String> warnings() {
        return Stream.of(
                        sideTopics.last().warnings(),
                        deadLetters.warnings(),
                        settings.instanceIds.warnings(request),
                        missed.warnings())
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public boolean finishRunning(long nanos) throws InterruptedException {
        scheduler.window(0, 0);
        scheduler.beginLeaving(scheduler.partitions());
        return scheduler.awaitIdle(scheduler.partitions(), nanos);
    }

    @Override
    public void close() {
        member.stop();
        onClose.accept(this);
    }

    /** The client's own idea of its lag stands still while a partition is paused, and it tells of no deleted topic. */
    private void ask() throws IOException {
        Set<TopicPartition> partitions = scheduler.partitions();
        if (endsAnswer.isDone() && !partitions.isEmpty()) {
            endsAnswer = topics.ends(partitions).thenApply(answer -> ends = answer);
        }
        if (topicsAnswer.isDone()) {
            topicsAnswer = topics.stillHave(sideTopics.last().all()).whenComplete((same, failure) -> {
                if (failure == null ? !same : Causes.find(failure, UnknownTopicOrPartitionException.class) != null) {
                    topicsChanged = true;
                }
            });
        }
    }

    /** It also looks now and then if somebody may have acted on a warning, or if no commit shows that Kafka is there. */
    private void watchTopics() throws IOException, InterruptedException {
        boolean inDoubt = !sideTopics.last().warnings().isEmpty()
                || scheduler.partitions().isEmpty();
        if (topicsChanged || (inDoubt && sideTopics.nanosSinceLastLook() >= LOOK_AT_TOPICS_EVERY)) {
            topicsChanged = false;
            try {
                sideTopics.prepare(0);
                topicsAreAway = false;
            } catch (QueueRefusedException refused) {
                throw refused;
            } catch (IOException away) {
                topicsAreAway = true;
            }
        }
        if (!sideTopics.last().consumed().equals(consumed)) {
            throw new IOException(
                    "topic '" + request.queue() + "' or its replays have changed, so it subscribes again");
        }
    }
}
