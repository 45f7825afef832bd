package dev.seawall.kafka;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** One of Kafka's clients, made when it is first needed. Making it fails while the brokers' names do not resolve. */
final class LazyClient<C> {
    private final Supplier<C> make;
    private final Consumer<C> close;

    @GuardedBy("this")
    private @Nullable C client;

    @GuardedBy("this")
    private boolean closed;

    LazyClient(Supplier<C> make, Consumer<C> close) {
        this.make = make;
        this.close = close;
    }

    synchronized C get() throws IOException {
        if (closed) {
            throw new IOException("The broker is closed");
        }
        try {
            if (client == null) {
                client = make.get();
            }
            return client;
        } catch (KafkaException e) {
            throw new IOException(Failures.describe(e), e);
        }
    }

    /** Has the next caller get a new client, since this one will not recover. */
    synchronized void discard(C broken) {
        if (broken.equals(client)) {
            client = null;
            close.accept(broken);
        }
    }

    synchronized void close() {
        closed = true;
        if (client != null) {
            discard(client);
        }
    }
}
