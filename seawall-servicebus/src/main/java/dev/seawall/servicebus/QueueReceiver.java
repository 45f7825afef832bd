package dev.seawall.servicebus;

import com.azure.messaging.servicebus.ServiceBusReceivedMessage;
import com.azure.messaging.servicebus.ServiceBusReceiverClient;
import com.azure.messaging.servicebus.models.SubQueue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import dev.seawall.internal.Daemons;
import dev.seawall.messaging.internal.Delivery;
import dev.seawall.messaging.internal.HistoryHeaders;
import dev.seawall.messaging.internal.Subscription;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Receives as many messages as the window has room for, and no more: each one's lock starts to run at once. */
final class QueueReceiver implements Subscription {
    private static final Duration POLL = Duration.ofSeconds(1);

    private final Clients clients;
    private final String queue;
    private final Consumer<Delivery> consumer;
    private final ServiceBusReceiverClient receiver;

    @GuardedBy("this")
    private final Set<LockedMessage> out = new HashSet<>();

    private volatile @Nullable Throwable failure;

    @GuardedBy("this")
    private int window;

    @GuardedBy("this")
    private boolean closed;

    QueueReceiver(Clients clients, String queue, Consumer<Delivery> consumer) throws IOException {
        this.clients = clients;
        this.queue = queue;
        this.consumer = consumer;
        receiver = clients.receiver(queue, SubQueue.NONE);
        try {
            Clients.call(() -> receiver.peekMessages(1).stream().count()); // the client itself connects only when used
        } catch (IOException e) {
            TimeSource.system().execute(receiver::close);
            throw e;
        }
        new Daemons("seawall-servicebus").newThread(this::receive).start();
    }

    private void receive() {
        try {
            for (int room = awaitRoom(); room > 0; room = awaitRoom()) {
                for (ServiceBusReceivedMessage message : receiver.receiveMessages(room, POLL)) {
                    pass(message);
                }
            }
        } catch (Throwable thrown) {
            failure = thrown;
        }
    }

    private void pass(ServiceBusReceivedMessage message) throws IOException {
        var locked = new LockedMessage(clients, receiver, message, Messages.envelope(queue, message), this::gone);
        if (!admit(locked)) {
            locked.abandon();
        } else if (Messages.hasBytes(message)) {
            locked.keepLocked();
            consumer.accept(locked);
        } else {
            locked.deadLetter(
                    Map.of(HistoryHeaders.REASON, "rejected: its body is an AMQP value or sequence, and not bytes"));
        }
    }

    private synchronized boolean admit(LockedMessage message) {
        return !closed && out.add(message);
    }

    private synchronized void gone(LockedMessage message) {
        out.remove(message);
        notifyAll();
    }

    private synchronized int awaitRoom() throws InterruptedException {
        while (!closed && out.size() >= window) {
            wait(POLL.toMillis());
        }
        return closed ? 0 : window - out.size();
    }

    @Override
    public synchronized void window(int needed, int readAhead) {
        window = needed;
        notifyAll();
    }

    /** Counting a queue takes the right to manage it. A full window says that there is probably more. */
    @Override
    public synchronized long backlog() throws IOException {
        clients.requireOpen();
        if (failure != null) {
            throw new IOException("Receiving from " + queue + " failed: " + failure, failure);
        }
        return out.size() >= window ? 1 : 0;
    }

    @Override
    public void close() {
        List<LockedMessage> unsettled;
        synchronized (this) {
            closed = true;
            unsettled = List.copyOf(out);
            notifyAll();
        }
        unsettled.forEach(LockedMessage::letGo);
        CountDownLatch done = new CountDownLatch(1);
        TimeSource.system().execute(() -> {
            try (receiver) {
                for (LockedMessage message : unsettled) {
                    message.abandon();
                }
            } catch (IOException unheard) {
                // their locks run out instead
            } finally {
                done.countDown();
            }
        });
        try {
            boolean unused = done.await(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
