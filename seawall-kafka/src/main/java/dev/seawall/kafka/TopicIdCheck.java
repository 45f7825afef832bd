package dev.seawall.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Sees that a topic has been deleted and made again. Kafka's client does not tell: it reads on in the new topic from its
 * offset in the old one. The member's thread uses it.
 */
final class TopicIdCheck {
    /** Making a topic again and filling it past our offset leaves at least this pause in the records. */
    private static final long PAUSE = MILLISECONDS.toNanos(100);

    /** So that a broker which does not answer holds up the records of the others only now and then. */
    private static final long AFTER_NO_ANSWER = SECONDS.toNanos(30);

    private final String topic;
    private final Topics topics;
    private final Map<String, Uuid> ids;
    private final Duration callTimeout;
    private long trustedUntil = System.nanoTime();

    TopicIdCheck(String topic, Topics topics, Map<String, Uuid> ids, Duration callTimeout) {
        this.topic = topic;
        this.topics = topics;
        this.ids = ids;
        this.callTimeout = callTimeout;
    }

    void requireSameTopics() throws IOException, InterruptedException {
        if (!topics.stillHave(ids, callTimeout)) {
            throw madeAgain();
        }
        trustedUntil = System.nanoTime() + PAUSE;
    }

    /** Asks only after a pause. With no answer the records go on, and the subscription's own watch has them read again. */
    void beforeRecords() throws IOException, InterruptedException {
        long trustedFor = trustedUntil - System.nanoTime();
        try {
            if (trustedFor < 0) {
                requireSameTopics();
            } else if (trustedFor < PAUSE) {
                trustedUntil = System.nanoTime() + PAUSE;
            }
        } catch (RetriableException noAnswer) {
            trustedUntil = System.nanoTime() + AFTER_NO_ANSWER;
        }
    }

    /** It ends the member, whose client has seen the old topic's epochs and would wait for the new one to reach them. */
    IOException madeAgain() {
        return new IOException(
                "topic '" + topic + "' or its replays were deleted and made again, and are read from their start");
    }
}
