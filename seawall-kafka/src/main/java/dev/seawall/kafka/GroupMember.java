package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Daemons;
import dev.seawall.internal.Logs;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that uses a {@code KafkaConsumer}. It never runs a handler, and goes on polling with full partitions
 * paused, so nothing that handlers do costs the membership.
 *
 * <p>Nor does a rebalance wait for a slow handler. Kafka takes a member's commit for any partition, so the member goes on
 * committing one that it has lost, marked as leaving, until its handlers have ended. The next owner waits for that.
 */
final class GroupMember implements ConsumerRebalanceListener {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration QUICK_POLL = Duration.ofMillis(1);
    private static final Duration LAST_CALL = Duration.ofMillis(700);

    /** Most handlers end in this time, and then the next owner has nothing to wait for, whatever program it is. */
    private static final long WAIT_FOR_HANDLERS = MILLISECONDS.toNanos(500);

    /** Ends well before the next owner's patience does. */
    private static final long LONGEST_UNCONFIRMED_HAND_OVER = PartitionOpener.PATIENCE_WITH_LAST_OWNER * 2 / 3;

    private final SubscriptionRequest request;
    private final ClientSettings settings;
    private final Set<String> subscribed;
    private final RecordScheduler scheduler;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Committer committer;
    private final TopicIdCheck idCheck;
    private final PartitionOpener opener;
    private final PartitionFeed feed;
    private final Duration callTimeout;
    private final Thread thread;
    private final TimeSource clock = TimeSource.system();

    private boolean assigned;
    private volatile boolean joined;
    private volatile boolean stopping;
    private volatile @Nullable Throwable failure;

    GroupMember(
            SubscriptionRequest request,
            ClientSettings settings,
            Topics topics,
            Map<String, Uuid> topicIds,
            RecordScheduler scheduler,
            MissedRecords missed)
            throws IOException, InterruptedException {
        this.request = request;
        this.settings = settings;
        this.subscribed = topicIds.keySet();
        this.scheduler = scheduler;
        this.callTimeout = Duration.ofNanos(Math.min(SECONDS.toNanos(2), settings.pollIntervalNanos() / 5));
        CommitTags tags;
        try {
            tags = new CommitTags(topics.clusterId(), topicIds);
            this.consumer = settings.make(() -> new KafkaConsumer<>(settings.member(request)));
        } catch (KafkaException e) {
            throw Failures.ofRead(request.queue(), e);
        }
        this.committer = new Committer(consumer, scheduler, tags, request.consumer(), settings.surelyAMemberNanos());
        this.idCheck = new TopicIdCheck(request.queue(), topics, topicIds, callTimeout);
        this.opener =
                new PartitionOpener(consumer, scheduler, request, idCheck, tags, settings.startPolicy, callTimeout);
        this.feed = new PartitionFeed(consumer, scheduler, opener, missed, request, callTimeout);
        this.thread = new Daemons("seawall-kafka-" + request.consumer(), settings.loader).newThread(this::run);
    }

    void start() {
        thread.start();
    }

    /** Commits what is finished and leaves the group, or gives up waiting for that. */
    void stop() {
        stopping = true;
        try {
            thread.join(LAST_CALL.multipliedBy(3).toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void throwIfEnded() throws IOException {
        Throwable cause = failure;
        if (cause instanceof IOException explained) {
            throw explained;
        }
        if (cause != null) {
            throw Failures.ofRead(request.queue(), cause);
        }
        if (stopping) {
            throw new IOException("The broker is closed");
        }
    }

    boolean isInTouch(long patience) {
        return joined && clock.nanoTime() - committer.confirmedAt < patience;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        opener.assigned(partitions);
        assigned = true;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        feed.forget(partitions);
        if (!scheduler.beginHandOver(partitions)) {
            return;
        }
        boolean committed = false;
        try {
            long until = clock.nanoTime() + Math.min(LONGEST_UNCONFIRMED_HAND_OVER, settings.pollIntervalNanos() / 2);
            boolean idle;
            do { // until a commit says so, the next owner does not know that it has to wait
                idle = scheduler.awaitIdle(partitions, Math.min(WAIT_FOR_HANDLERS, callTimeout.toNanos()));
                committed = committer.commitProgress(callTimeout);
            } while (!committed && !idle && !stopping && clock.nanoTime() < until);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } finally {
            if (!committed) {
                scheduler.drop(partitions, false);
            }
        }
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        LOG.log(
                Level.WARNING,
                "consumer '" + request.consumer()
                        + "' was dropped from its group, and joins again. What it had not committed will be repeated");
        feed.forget(partitions);
        scheduler.drop(partitions, false);
    }

    private void run() {
        try {
            consumer.subscribe(subscribed, this);
            while (!stopping) {
                try {
                    poll();
                } catch (OffsetOutOfRangeException outside) {
                    feed.recoverFrom(outside);
                }
                commitIfDue();
            }
        } catch (Throwable thrown) {
            if (Causes.find(thrown, FencedInstanceIdException.class) != null) {
                settings.instanceIds.giveUp(request);
            }
            failure = thrown;
        } finally {
            leave();
        }
    }

    private void poll() throws IOException, InterruptedException {
        boolean anyFull = feed.adjust();
        ConsumerRecords<byte[], byte[]> records = consumer.poll(scheduler.isImpatient(anyFull) ? QUICK_POLL : POLL);
        if (!records.isEmpty()) {
            idCheck.beforeRecords();
        }
        feed.take(records);
        if (committer.isDue()) {
            feed.passGaps();
        }
    }

    private void commitIfDue() {
        if (committer.isDue()) {
            if (clock.nanoTime() - committer.confirmedAt > LONGEST_UNCONFIRMED_HAND_OVER) {
                scheduler.dropHandOvers();
            }
            committer.commitProgress(callTimeout);
        }
        if (!joined && assigned && (opener.knowsAll() || !scheduler.partitions().isEmpty())) {
            joined = committer.commitProgress(callTimeout);
        }
    }

    @SuppressWarnings("deprecation") // its successor is missing from the 3.x clients
    private void leave() {
        try {
            try {
                committer.commit(scheduler.drop(scheduler.partitions(), failure == null), 0, LAST_CALL);
            } finally {
                consumer.close(LAST_CALL);
            }
        } catch (KafkaException e) {
            LOG.log(
                    Level.DEBUG,
                    () -> "consumer '" + request.consumer() + "' did not leave its group cleanly: "
                            + Failures.describe(e));
        }
    }
}
