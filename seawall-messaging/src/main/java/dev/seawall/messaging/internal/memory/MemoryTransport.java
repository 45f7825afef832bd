package dev.seawall.messaging.internal.memory;

import dev.seawall.TimeSource;
import dev.seawall.internal.Nanos;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.Subscription;
import dev.seawall.messaging.internal.SubscriptionRequest;
import dev.seawall.messaging.internal.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The queues of an {@code InMemoryBroker}, all under one lock. */
public final class MemoryTransport implements Transport {
    private static final int MAX_MESSAGES = 1_000_000;
    private static final int MAX_BODY = 16 << 20;
    private static final String AWAY = "the in-memory broker is closed, or was made unreachable";

    private final Object lock = new Object();
    private final TimeSource time;
    private final Map<String, Queue> queues = new HashMap<>();
    private boolean reachable = true;

    public MemoryTransport(TimeSource time) {
        this.time = time;
    }

    @Override
    public List<PublishResult> publish(List<Envelope> batch) {
        synchronized (lock) {
            return batch.stream().map(this::store).toList();
        }
    }

    private PublishResult store(Envelope envelope) {
        if (!reachable) {
            return PublishResult.unreachable(AWAY);
        }
        if (envelope.body().length > MAX_BODY) {
            return PublishResult.refused(
                    "its body of " + envelope.body().length + " bytes is above the limit of 16 MiB");
        }
        Queue queue = queue(envelope.destination());
        if (queue.size + queue.dead.size() >= MAX_MESSAGES) {
            return PublishResult.busy("the queue is full");
        }
        queue.size++;
        queue.offer(envelope);
        return PublishResult.SENT;
    }

    @Override
    public Subscription subscribe(SubscriptionRequest request, Consumer<Delivery> receiver) throws IOException {
        synchronized (lock) {
            Reader reader = new Reader(reach(request.queue()), receiver);
            reader.queue.readers.add(reader);
            return reader;
        }
    }

    @Override
    public List<Envelope> deadLetters(String name, int limit) throws IOException {
        synchronized (lock) {
            return reach(name).dead.stream().limit(limit).toList();
        }
    }

    @Override
    public int replay(String name, Predicate<Envelope> chosen) throws IOException {
        Set<Envelope> wanted = Collections.newSetFromMap(new IdentityHashMap<>());
        deadLetters(name, MAX_MESSAGES).stream().filter(chosen).forEach(wanted::add); // user code, so no lock
        synchronized (lock) {
            Queue queue = reach(name);
            List<Envelope> moved = queue.dead.stream().filter(wanted::contains).toList();
            queue.dead.removeIf(wanted::contains);
            queue.size += moved.size();
            moved.forEach(envelope -> queue.offer(envelope.marked(Map.of())));
            return moved.size();
        }
    }

    @Override
    public void close() {
        setReachable(false);
    }

    public void setReachable(boolean now) {
        synchronized (lock) {
            reachable = now;
            if (!now) {
                queues.values().forEach(queue -> List.copyOf(queue.readers).forEach(Reader::close));
            }
        }
    }

    public int size(String name) {
        synchronized (lock) {
            return queue(name).size;
        }
    }

    private Queue queue(String name) {
        return queues.computeIfAbsent(name, unused -> new Queue());
    }

    private Queue reach(String name) throws IOException {
        if (!reachable) {
            throw new IOException(AWAY);
        }
        return queue(name);
    }

    private final class Queue {
        final Deque<Envelope> ready = new ArrayDeque<>();
        final List<Envelope> dead = new ArrayList<>();
        final List<Reader> readers = new ArrayList<>();
        int size;

        void offer(Envelope envelope) {
            synchronized (lock) {
                ready.add(envelope);
                deliver();
            }
        }

        void deliver() {
            for (Reader reader : readers) {
                while (reachable && reader.out.size() < reader.window && !ready.isEmpty()) {
                    Held held = new Held(reader, ready.remove());
                    reader.out.add(held);
                    reader.receiver.accept(held);
                }
            }
        }
    }

    private final class Reader implements Subscription {
        final Queue queue;
        final Consumer<Delivery> receiver;
        final Set<Held> out = new LinkedHashSet<>();
        int window;

        Reader(Queue queue, Consumer<Delivery> receiver) {
            this.queue = queue;
            this.receiver = receiver;
        }

        @Override
        public void window(int needed, int readAhead) {
            synchronized (lock) {
                window = needed;
                queue.deliver();
            }
        }

        @Override
        public long backlog() throws IOException {
            synchronized (lock) {
                if (!queue.readers.contains(this)) {
                    throw new IOException(AWAY);
                }
                return queue.ready.size();
            }
        }

        @Override
        public void close() {
            synchronized (lock) {
                queue.readers.remove(this);
                List<Held> returned = new ArrayList<>(out);
                out.clear();
                Collections.reverse(returned);
                for (Held held : returned) {
                    held.held = false;
                    queue.ready.addFirst(held.envelope);
                }
                queue.deliver();
            }
        }
    }

    private final class Held implements Delivery {
        final Reader reader;
        final Envelope envelope;
        volatile boolean held = true;

        Held(Reader reader, Envelope envelope) {
            this.reader = reader;
            this.envelope = envelope;
        }

        @Override
        public Envelope envelope() {
            return envelope;
        }

        @Override
        public boolean isHeld() {
            return held;
        }

        @Override
        public boolean needsIsolation() {
            return false;
        }

        @Override
        public void acknowledge() {
            settle(() -> reader.queue.size--);
        }

        @Override
        public void retry(Map<String, String> marks, Duration delay) {
            long due = Nanos.plus(time.nanoTime(), Nanos.of(delay));
            settle(() -> time.runAt(due, () -> reader.queue.offer(envelope.marked(marks))));
        }

        @Override
        public void deadLetter(Map<String, String> marks) {
            settle(() -> {
                reader.queue.size--;
                reader.queue.dead.add(envelope.marked(marks));
            });
        }

        private void settle(Runnable move) {
            synchronized (lock) {
                if (reader.out.remove(this)) {
                    held = false;
                    move.run();
                    reader.queue.deliver();
                }
            }
        }
    }
}
