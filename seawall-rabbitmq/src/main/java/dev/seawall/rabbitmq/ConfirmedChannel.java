package dev.seawall.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import dev.seawall.TimeSource;
import dev.seawall.messaging.internal.PublishResult;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A channel that publishes one batch at a time, and learns what became of each message. */
final class ConfirmedChannel {
    private static final long LOOK_UP_EVERY = 100_000_000L;

    private final TimedConnection link;
    private final Channel channel;

    @GuardedBy("this")
    private final NavigableMap<Long, Outgoing> unconfirmed = new TreeMap<>();

    @GuardedBy("this")
    private final Set<String> returned = new HashSet<>();

    /** A message, and its receipt once that is known. */
    static final class Outgoing {
        final AmqpMessage message;
        volatile @Nullable PublishResult receipt;

        Outgoing(AmqpMessage message) {
            this.message = message;
        }
    }

    ConfirmedChannel(TimedConnection link) throws IOException {
        this.link = link;
        channel = link.channel();
        channel.addReturnListener(back -> wasReturned(back.getRoutingKey()));
        channel.addConfirmListener((tag, many) -> confirm(tag, many, true), (tag, many) -> confirm(tag, many, false));
        channel.addShutdownListener(cause -> wake());
        link.call(channel::confirmSelect);
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    /** Closes the channel on another thread, since a blocked connection does not answer. */
    void retire() {
        TimeSource.system().execute(() -> {
            try {
                channel.abort();
            } catch (IOException gone) {
                // and so closed
            }
        });
    }

    /** Gives each message its receipt, or throws and leaves some without. */
    void publish(List<Outgoing> batch, long until, BooleanSupplier blocked) throws IOException, InterruptedException {
        try {
            link.call(() -> write(batch));
            awaitConfirms(until, blocked);
        } finally {
            forget();
        }
    }

    private boolean write(List<Outgoing> batch) throws IOException {
        for (Outgoing outgoing : batch) {
            AmqpMessage message = outgoing.message;
            outgoing.receipt = refusalOf(message);
            if (outgoing.receipt == null) {
                expect(channel.getNextPublishSeqNo(), outgoing);
                channel.basicPublish(
                        message.exchange(),
                        message.routingKey(),
                        message.needsQueue(),
                        message.properties(),
                        message.body());
            }
        }
        return true;
    }

    /** The client would find these faults only after it has numbered the message, and every later confirm would be off. */
    private @Nullable PublishResult refusalOf(AmqpMessage message) throws IOException {
        if (message.routingKey().getBytes(UTF_8).length > 255
                || message.exchange().getBytes(UTF_8).length > 255) {
            return PublishResult.refused("its destination or exchange is longer than 255 bytes");
        }
        try {
            int size = message.properties().toFrame(0, message.body().length).size();
            int most = link.connection.getFrameMax();
            return most > 0 && size > most
                    ? PublishResult.refused("its headers take " + size + " bytes, and the broker allows " + most)
                    : null;
        } catch (IllegalArgumentException e) {
            return PublishResult.refused(
                    "its id, content type, correlation id, reply-to or a header's name is over AMQP's 255 bytes: "
                            + e.getMessage());
        }
    }

    private synchronized void awaitConfirms(long until, BooleanSupplier blocked)
            throws IOException, InterruptedException {
        while (!unconfirmed.isEmpty()) {
            if (!channel.isOpen()) {
                throw new IOException(TimedConnection.explain(channel.getCloseReason()), channel.getCloseReason());
            }
            if (blocked.getAsBoolean()) {
                throw new IOException(Publisher.BLOCKED);
            }
            if (TimeSource.system().nanoTime() >= until) {
                // One queue that has lost its quorum looks like this. If it is the broker, the next connect says so.
                PublishResult late = PublishResult.busy("RabbitMQ did not confirm in time");
                unconfirmed.values().forEach(outgoing -> outgoing.receipt = late);
                link.timeOut();
                throw new IOException(late.reason());
            }
            NANOSECONDS.timedWait(this, LOOK_UP_EVERY);
        }
    }

    private synchronized void expect(long number, Outgoing outgoing) {
        unconfirmed.put(number, outgoing);
    }

    private synchronized void wasReturned(String routingKey) {
        returned.add(routingKey);
    }

    /** An unroutable message is confirmed too, after its return. That has no number, so it counts against its address. */
    private synchronized void confirm(long number, boolean andEarlier, boolean stored) {
        var confirmed = unconfirmed.subMap(andEarlier ? 0 : number, true, number, true);
        for (Outgoing outgoing : confirmed.values()) {
            String address = outgoing.message.routingKey();
            if (returned.contains(address)) {
                outgoing.receipt = PublishResult.unroutable("RabbitMQ has no queue for '" + address + "'");
            } else {
                outgoing.receipt = stored ? PublishResult.SENT : PublishResult.busy("the queue is full or unavailable");
            }
        }
        confirmed.clear();
        if (unconfirmed.isEmpty()) {
            notifyAll();
        }
    }

    private synchronized void wake() {
        notifyAll();
    }

    private synchronized void forget() {
        unconfirmed.clear();
        returned.clear();
    }

    /** Tells whose fault a failure is, given that only one message was under way. */
    static PublishResult blame(IOException failure) {
        String why = String.valueOf(failure.getMessage());
        return switch (TimedConnection.replyCode(failure)) {
            case AMQP.PRECONDITION_FAILED, AMQP.CONTENT_TOO_LARGE -> PublishResult.refused(why);
            case AMQP.ACCESS_REFUSED, AMQP.NOT_FOUND -> PublishResult.unroutable(why);
            default -> PublishResult.unreachable(why);
        };
    }
}
