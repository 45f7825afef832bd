package dev.seawall.http;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.spi.http.RecordedUpload;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.ByteBuffer;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Lets the JDK's client send a body through a {@link RecordedUpload}, so that every attempt sends the same bytes. */
final class RecordedBody {

    private final BodyPublisher source;
    private final RecordedUpload upload = new RecordedUpload();

    @GuardedBy("this")
    private @Nullable BodyPublisher firstSender;

    RecordedBody(BodyPublisher source) {
        this.source = source;
    }

    boolean canBeSentAgain() {
        return upload.canBeSentAgain();
    }

    BodyPublisher forAttempt() {
        return new BodyPublisher() {
            @Override
            public long contentLength() {
                return source.contentLength();
            }

            @Override
            public void subscribe(Flow.Subscriber<? super ByteBuffer> subscriber) {
                publisherFor(this).subscribe(subscriber);
            }
        };
    }

    private synchronized Flow.Publisher<ByteBuffer> publisherFor(BodyPublisher sender) {
        byte[] recorded = upload.bytes();
        if (recorded != null) {
            return BodyPublishers.ofByteArray(recorded);
        }
        if (upload.begin()) {
            firstSender = sender;
            return source.contentLength() > RecordedUpload.MAX_BYTES
                    ? source
                    : to -> source.subscribe(new Recorder(to));
        }
        // The same attempt asks again for a redirect, as it would with no guard. Another is a hedge that came too soon.
        return firstSender == sender ? source : RecordedBody::refuse;
    }

    private static void refuse(Flow.Subscriber<? super ByteBuffer> subscriber) {
        subscriber.onSubscribe(new Flow.Subscription() {
            @Override
            public void request(long count) {}

            @Override
            public void cancel() {}
        });
        subscriber.onError(new IOException("Another attempt is still sending the request body"));
    }

    private final class Recorder implements Flow.Subscriber<ByteBuffer> {
        private final Flow.Subscriber<? super ByteBuffer> wire;

        private long size;

        Recorder(Flow.Subscriber<? super ByteBuffer> wire) {
            this.wire = wire;
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            wire.onSubscribe(subscription);
        }

        @Override
        public void onNext(ByteBuffer buffer) {
            size += buffer.remaining();
            upload.append(buffer);
            if (size == source.contentLength()) {
                upload.end(); // The response can arrive before onComplete is called.
            }
            wire.onNext(buffer);
        }

        @Override
        public void onError(Throwable failure) {
            wire.onError(failure);
        }

        @Override
        public void onComplete() {
            upload.end();
            wire.onComplete();
        }
    }
}
