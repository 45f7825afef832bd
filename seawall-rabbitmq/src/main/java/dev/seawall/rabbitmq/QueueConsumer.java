package dev.seawall.rabbitmq;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a consumer on the queue, with the wanted prefetch. RabbitMQ fixes that when a consumer starts, so a new prefetch
 * takes a new consumer, and queues differ in how they bear that.
 */
final class QueueConsumer extends DefaultConsumer {
    private static final String TRIAL = "seawall-trial";

    private final TimedConnection link;
    private final String queue;
    private final AckBatcher acks;
    private final BiConsumer<Envelope, AmqpMessage> receiver;
    private final List<String> tags = new ArrayList<>();
    private volatile Replacement replacement;
    private volatile boolean cancelledByBroker;
    private int prefetch;
    private long started;

    private enum Replacement {
        /** The old consumer ends first, so that a smaller prefetch takes effect at once. */
        WITH_A_GAP,
        /** The new one starts first: an auto-delete queue would not survive a gap. */
        WITH_AN_OVERLAP,
        /** It is cancelled only to stop: a delivery that crosses a cancel counts against a tight delivery limit. */
        ONLY_TO_STOP,
        /** A single active consumer would pass to another instance while this one is still at work. */
        NEVER,
        /** The arguments are unknown. If a second consumer of ours is served too, there is no single active one. */
        AFTER_A_TRIAL;

        static Replacement of(@Nullable ExistingQueue existing) {
            if (existing == null) {
                return WITH_A_GAP;
            }
            if (existing.hasSingleActiveConsumer()) {
                return NEVER;
            }
            if (!existing.isComplete()) {
                return AFTER_A_TRIAL;
            }
            if (existing.deliveryLimit() <= 1) {
                return ONLY_TO_STOP;
            }
            return existing.isTrue("auto_delete") ? WITH_AN_OVERLAP : WITH_A_GAP;
        }
    }

    QueueConsumer(
            TimedConnection link,
            AckBatcher acks,
            String queue,
            @Nullable ExistingQueue existing,
            BiConsumer<Envelope, AmqpMessage> receiver) {
        super(acks.channel);
        this.link = link;
        this.acks = acks;
        this.queue = queue;
        this.receiver = receiver;
        replacement = Replacement.of(existing);
        getChannel().setDefaultConsumer(this); // for a delivery that crosses a cancel
    }

    @Override
    public void handleDelivery(String tag, Envelope how, BasicProperties properties, byte[] body) {
        if (tag.equals(TRIAL)) {
            replacement = Replacement.WITH_AN_OVERLAP;
        }
        receiver.accept(how, AmqpMessage.received(queue, properties, body));
    }

    @Override
    public void handleCancel(String tag) {
        cancelledByBroker = true;
    }

    void requireAlive() throws IOException {
        Channel channel = getChannel();
        if (!channel.isOpen()) {
            throw new IOException(TimedConnection.explain(channel.getCloseReason()), channel.getCloseReason());
        }
        if (cancelledByBroker) {
            throw new IOException("RabbitMQ cancelled the consumer of " + queue + ", which may be deleted");
        }
    }

    /** Takes {@code fixed} as the prefetch while the consumer has to stay. */
    void window(int needed, int readAhead, int fixed) throws IOException {
        int wanted = needed + readAhead;
        Replacement how = replacement;
        if (wanted == 0) {
            stop(how != Replacement.NEVER && how != Replacement.AFTER_A_TRIAL);
        } else if (how == Replacement.WITH_A_GAP) {
            if (wanted != prefetch) {
                cancelAllBut(0);
            }
            // What earlier consumers left does not count against the new one, so wait until that is little enough.
            if (tags.isEmpty() && acks.unfinished() <= wanted) {
                replace(wanted);
            }
        } else if (how == Replacement.WITH_AN_OVERLAP) {
            if (wanted != prefetch && acks.unfinished() <= prefetch + wanted) {
                replace(wanted);
            }
        } else if (needed > prefetch) { // at the start, or once stuck messages have filled it
            replace(Math.max(needed, fixed));
        } else if (how == Replacement.AFTER_A_TRIAL && wanted > prefetch && !tags.contains(TRIAL)) {
            start(TRIAL, 1);
        }
    }

    /** A quorum queue answers a start or a cancel only once it has stored the earlier acknowledgements, so one is made. */
    private void stop(boolean mayCancel) throws IOException {
        acks.prepareToClose(link);
        if (!mayCancel || tags.isEmpty()) {
            start("seawall-" + ++started, 1);
        }
        if (mayCancel) {
            cancelAllBut(0);
        }
    }

    private void replace(int wanted) throws IOException {
        start("seawall-" + ++started, wanted);
        prefetch = wanted;
        cancelAllBut(1);
    }

    /** Keeps the newest. Of the rest a waiting trial goes first, or it would become the active consumer. */
    private void cancelAllBut(int kept) throws IOException {
        while (tags.size() > kept) {
            String tag = tags.remove(tags.size() - kept - 1);
            link.call(() -> {
                getChannel().basicCancel(tag);
                return true;
            });
        }
    }

    private void start(String tag, int itsPrefetch) throws IOException {
        tags.add(link.call(() -> {
            getChannel().basicQos(itsPrefetch);
            return getChannel().basicConsume(queue, false, tag, this);
        }));
    }
}
