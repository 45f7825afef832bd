package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.SubscriptionRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of the records that have been read may be handled: the oldest whose key is free, while the group is
 * sure to count its partition as ours. It knows nothing of Kafka's client. The {@link GroupMember} brings it records and
 * takes its checkpoints, and the workers settle through {@link RecordDelivery}.
 */
final class RecordScheduler {
    private static final long LONGEST_WAIT_FOR_A_COMMIT = SECONDS.toNanos(5);

    /** How long a handler may outlast its attempt timeout in a partition that is handed over, to write a dead letter. */
    private static final long TIME_TO_SETTLE = SECONDS.toNanos(10);

    /** The consumer asks for this much once it handles some 300 records a second. */
    private static final int QUICK_HANDLERS_READ_AHEAD = 64;

    interface DeadLetterWriter {
        void write(ConsumerRecord<byte[], byte[]> record, Map<String, String> marks)
                throws IOException, InterruptedException;
    }

    /** The progress of all partitions at one moment. */
    record Commit(long number, long takenAt, Map<Partition, Partition.Progress> progress) {}

    final DeadLetterWriter deadLetters;

    private final SubscriptionRequest request;
    private final Consumer<Delivery> receiver;
    private final TimeSource clock;
    private final Map<TopicPartition, Partition> partitions = new HashMap<>();
    private final ReadyRecords ready = new ReadyRecords();
    private final List<HeldRecord> awaitingCommit = new ArrayList<>();
    private final List<HeldRecord> awaitingKey = new ArrayList<>();
    private final HandedOut handedOut = new HandedOut();
    private final ReadAheadLimit limit;
    private int needed;
    private int readAhead;
    private long read;
    private long commitsTaken;
    private long commitConfirmed;
    private long ownedUntil;

    /** Whether a record has been refused for that time having passed. Only {@link #begin} reads the clock. */
    private boolean hasLapsed;

    private volatile boolean commitWanted;
    private boolean changed;

    /** The partition in which the member waits for room. */
    private @Nullable Partition awaited;

    RecordScheduler(
            SubscriptionRequest request, Consumer<Delivery> receiver, DeadLetterWriter deadLetters, TimeSource clock) {
        this.request = request;
        this.receiver = receiver;
        this.deadLetters = deadLetters;
        this.clock = clock;
        this.limit = new ReadAheadLimit(partitions.values(), request.maxConcurrency() + request.maxReadAhead());
    }

    synchronized void window(int needed, int readAhead) {
        this.needed = needed;
        this.readAhead = readAhead;
        handOut();
    }

    synchronized Partition open(TopicPartition name, Checkpoint found, int epoch) {
        Partition partition = new Partition(name, !name.topic().equals(request.queue()), found, epoch);
        partitions.put(name, partition);
        commitWanted = true;
        return partition;
    }

    synchronized @Nullable Partition partition(TopicPartition name) {
        return partitions.get(name);
    }

    synchronized List<Partition> beingRead() {
        return partitions.values().stream().filter(each -> !each.isHandedOver()).toList();
    }

    synchronized Set<TopicPartition> partitions() {
        return Set.copyOf(partitions.keySet());
    }

    /** Takes the unfinished ones of the records before {@code position}. */
    synchronized void add(Partition partition, List<HeldRecord> records, long position, int epoch) {
        for (HeldRecord record : records) {
            record.sequence = read++;
            partition.add(record);
            ready.addNew(record);
        }
        changed |= position != partition.position;
        partition.position = position;
        partition.epoch = epoch;
        if (!records.isEmpty()) {
            partition.readAt = clock.nanoTime();
        }
        handOut();
    }

    /**
     * If this partition is full and the handlers are busy, waits up to that long for them to empty half of it. Pausing it would
     * cost quick handlers more: Kafka's client would then fetch for the other partitions, and wait if those have nothing.
     */
    synchronized void awaitRoom(Partition partition, long nanos) throws InterruptedException {
        if (!limit.isFull(partition) || readAhead < QUICK_HANDLERS_READ_AHEAD) {
            return;
        }
        long until = System.nanoTime() + nanos;
        awaited = partition;
        try {
            for (long left = nanos; left > 0 && !hasWaitedEnough(partition); left = until - System.nanoTime()) {
                NANOSECONDS.timedWait(this, left);
            }
        } finally {
            awaited = null;
        }
    }

    private boolean hasWaitedEnough(Partition partition) {
        return limit.isHalfEmpty(partition) || commitWanted || handlersAreIdle();
    }

    /** The partitions that hold enough for now. */
    synchronized Set<TopicPartition> full(boolean withReplays) {
        return limit.full(handlersAreIdle(), withReplays);
    }

    /** Returns the partitions that have let go of records, so that idle handlers can get those of others. */
    synchronized List<Partition> makeRoom() {
        List<Partition> shrinking = handlersAreIdle() ? limit.toShrink(clock.nanoTime()) : List.of();
        shrinking.forEach(each -> each.shrinkTo(limit.share(), this::abandon));
        if (!shrinking.isEmpty()) {
            awaitingKey.removeIf(record -> record.state == HeldRecord.State.FORGOTTEN);
        }
        return shrinking;
    }

    /** Whether the handlers would soon be idle if the member took its time. */
    synchronized boolean isImpatient(boolean anyFull) {
        return (anyFull && readAhead >= QUICK_HANDLERS_READ_AHEAD)
                || (handedOut.count() > 0
                        && partitions.values().stream().anyMatch(each -> each.watch.isOn() && each.held > 0));
    }

    synchronized long backlog(Map<TopicPartition, Long> ends) {
        long backlog = -handedOut.count();
        for (Partition each : partitions.values()) {
            backlog += each.held + Math.max(0, ends.getOrDefault(each.name, 0L) - each.position);
        }
        return backlog;
    }

    /** Whether a record waits for a commit. */
    boolean isCommitWanted() {
        return commitWanted;
    }

    synchronized boolean hasChanged() {
        return changed;
    }

    synchronized Commit prepareCommit() {
        long now = clock.nanoTime();
        Map<Partition, Partition.Progress> progress = new HashMap<>();
        for (Partition each : partitions.values()) {
            if (each.isHandedOver() && (now >= each.handOverBy || running(each).isEmpty())) {
                progress.put(each, each.progress(false, new TreeSet<>(), false));
            } else {
                each.watch.advance(each.firstUnfinished(), now);
                progress.put(
                        each,
                        each.progress(true, each.watch.propose(each.first, needed + readAhead), each.isHandedOver()));
            }
        }
        commitWanted = false;
        changed = false;
        return new Commit(++commitsTaken, now, progress);
    }

    /** Kafka took the commit, which proves that the partitions are ours for {@code ownedFor} from when it was sent. */
    synchronized void confirm(Commit commit, long ownedFor) {
        commit.progress().forEach((each, progress) -> {
            each.claimed = true;
            each.committed = progress.checkpoint().offset();
            each.watch.confirm();
            if (each.isHandedOver() && !progress.isLeaving()) {
                forget(each);
            }
        });
        commitConfirmed = commit.number();
        ownedUntil = commit.takenAt() + ownedFor;
        hasLapsed = false;
        awaitingCommit.forEach(ready::add);
        awaitingCommit.clear();
        handOut();
        notifyAll();
    }

    /** Starts nothing more of these partitions. */
    synchronized void beginLeaving(Collection<TopicPartition> names) {
        among(names).forEach(each -> each.leaving = true);
        ready.removeIf(record -> record.partition.leaving);
        awaitingCommit.removeIf(record -> record.partition.leaving);
        awaitingKey.removeIf(record -> record.partition.leaving);
        notifyAll();
    }

    /** Does the same, and forgets each once its handlers have ended and that is committed. Returns whether it has any. */
    synchronized boolean beginHandOver(Collection<TopicPartition> names) {
        beginLeaving(names);
        long by = Nanos.plus(clock.nanoTime(), Nanos.plus(Nanos.of(request.attemptTimeout()), TIME_TO_SETTLE));
        among(names).forEach(each -> each.handOverBy = Math.min(each.handOverBy, Math.min(by, Nanos.NEVER - 1)));
        commitWanted = true;
        return !among(names).isEmpty();
    }

    /** Their next owners will not wait much longer. */
    synchronized void dropHandOvers() {
        partitions.values().stream().filter(Partition::isHandedOver).toList().forEach(this::forget);
        handOut();
    }

    /** Waits up to that long for their handlings to end, and returns whether they have. */
    synchronized boolean awaitIdle(Collection<TopicPartition> names, long nanos) throws InterruptedException {
        long until = System.nanoTime() + nanos;
        while (among(names).stream().anyMatch(each -> !running(each).isEmpty())) {
            if (until - System.nanoTime() <= 0) {
                return false;
            }
            NANOSECONDS.timedWait(this, until - System.nanoTime());
        }
        return true;
    }

    /**
     * Forgets these partitions, interrupts what still runs, and returns their last progress.
     *
     * @param blameRunning whether what still runs counts as having crashed, as one that calls System.exit must
     */
    synchronized Map<Partition, Partition.Progress> drop(Collection<TopicPartition> names, boolean blameRunning) {
        beginLeaving(names);
        Map<Partition, Partition.Progress> progress = new HashMap<>();
        for (Partition each : among(names)) {
            NavigableSet<Long> blamed = blameRunning ? running(each) : new TreeSet<>();
            progress.put(each, each.progress(!blamed.isEmpty(), blamed, false));
            forget(each);
        }
        handOut();
        return progress;
    }

    /** Returns false if it has taken the record back. */
    synchronized boolean begin(HeldRecord record) throws InterruptedException {
        boolean allowed = false;
        record.handler = Thread.currentThread();
        try {
            if (!record.partition.leaving && (record.crashes == 0 || awaitCommit(record.partition))) {
                hasLapsed = clock.nanoTime() >= ownedUntil;
                allowed = !hasLapsed;
            }
            return allowed;
        } finally {
            if (!allowed && release(record)) {
                makeReady(record);
                handOut();
            }
        }
    }

    /** The handling has ended without settling it, which the consumer may yet do from another thread. */
    synchronized void endUnsettled(HeldRecord record) {
        record.handler = null;
        notifyAll();
    }

    synchronized void finish(HeldRecord record) {
        if (release(record)) {
            HeldRecord follower = record.partition.remove(record);
            if (follower != null) {
                makeReady(follower);
            }
            handOut();
            if (awaited != null && hasWaitedEnough(awaited)) {
                awaited = null;
                notifyAll();
            }
        }
    }

    /** Its key waits with it. */
    synchronized void retry(HeldRecord record, Map<String, String> marks, Duration delay) {
        if (release(record)) {
            record.envelope = record.envelope.marked(marks);
            record.attempts = HistoryHeaders.count(record.envelope, HistoryHeaders.ATTEMPTS);
            record.crashes = 0; // it has run to its end
            record.state = HeldRecord.State.IN_BACKOFF;
            TimeSource time = request.time();
            record.backoff = time.runAt(Nanos.plus(time.nanoTime(), Nanos.of(delay)), () -> endBackoff(record));
            handOut();
        }
    }

    /** Waits for a commit of how things stand now, and returns whether one came. */
    synchronized boolean awaitCommit(Partition partition) throws InterruptedException {
        long wanted = commitsTaken + 1;
        long until = System.nanoTime() + LONGEST_WAIT_FOR_A_COMMIT;
        commitWanted = true;
        while (commitConfirmed < wanted && !partition.leaving && until - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, until - System.nanoTime());
        }
        return commitConfirmed >= wanted && !partition.leaving;
    }

    private synchronized void endBackoff(HeldRecord record) {
        if (record.state == HeldRecord.State.FORGOTTEN) {
            return;
        }
        record.backoff = null;
        record.sequence = read++; // or, at an outage's one try a second, failing keys would starve the healthy ones
        makeReady(record);
        handOut();
    }

    /** Takes it from its worker, and returns false if its partition has gone. */
    private boolean release(HeldRecord record) {
        record.handler = null;
        if (record.partition.gone) {
            return false;
        }
        if (record.partition.leaving) {
            commitWanted = true;
            notifyAll();
        }
        takeBack(record);
        changed = true;
        return true;
    }

    private void makeReady(HeldRecord record) {
        record.state = HeldRecord.State.READY;
        if (!record.partition.leaving) {
            ready.add(record);
        }
    }

    /** Hands out no more than can run, so that a single thread sees each partition in its own order. */
    private void handOut() {
        while (handedOut.count() < needed && !ready.isEmpty()) {
            if (hasLapsed) {
                commitWanted = true;
                return;
            }
            HeldRecord record = ready.removeOldest();
            if (handedOut.hasKeyOf(record)) {
                awaitingKey.add(record);
            } else if (record.partition.claimed && record.partition.watch.allows(record)) {
                record.state = HeldRecord.State.HANDED_OUT;
                record.partition.touch(record);
                handedOut.add(record);
                receiver.accept(new RecordDelivery(this, record));
            } else {
                awaitingCommit.add(record);
                commitWanted = true;
            }
        }
    }

    private boolean handlersAreIdle() {
        return handedOut.count() < needed && ready.isEmpty() && awaitingCommit.isEmpty();
    }

    private void takeBack(HeldRecord record) {
        handedOut.remove(record);
        if (!awaitingKey.isEmpty()) {
            awaitingKey.forEach(ready::add);
            awaitingKey.clear();
        }
    }

    private void forget(Partition partition) {
        partition.gone = true;
        partition.forEach(this::abandon);
        partitions.remove(partition.name);
    }

    private void abandon(HeldRecord record) {
        if (record.state == HeldRecord.State.HANDED_OUT) {
            takeBack(record);
        }
        if (record.handler != null) {
            record.handler.interrupt();
        }
        if (record.backoff != null) {
            record.backoff.close();
        }
    }

    private List<Partition> among(Collection<TopicPartition> names) {
        return names.stream().map(partitions::get).filter(Objects::nonNull).toList();
    }

    private static NavigableSet<Long> running(Partition partition) {
        NavigableSet<Long> running = new TreeSet<>();
        partition.forEach(each -> {
            if (each.handler != null) {
                running.add(each.offset());
            }
        });
        return running;
    }
}
