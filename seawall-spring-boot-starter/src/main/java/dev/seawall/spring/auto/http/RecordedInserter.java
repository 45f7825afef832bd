package dev.seawall.spring.auto.http;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.BodyInserters;
import reactor.core.publisher.Mono;

/**
 * Keeps a request's body as it is first written, so that a retry sends the same bytes. Its source may be good for one reading
 * only. A body that comes in several parts, or is large, is not kept, and its request is not repeated.
 */
final class RecordedInserter implements BodyInserter<Object, ClientHttpRequest> {
    private static final int MOST_BYTES = 1 << 20;

    @SuppressWarnings("ArrayRecordComponent")
    private record Written(byte[] bytes, @Nullable String contentType) {}

    private final BodyInserter<?, ? super ClientHttpRequest> inserter;
    private volatile boolean used;
    private volatile @Nullable Written written;

    RecordedInserter(BodyInserter<?, ? super ClientHttpRequest> inserter) {
        this.inserter = inserter;
    }

    boolean wasUsed() {
        return used;
    }

    boolean canBeRepeated() {
        return !used || written != null || inserter.equals(BodyInserters.empty());
    }

    @Override
    public Mono<Void> insert(ClientHttpRequest request, Context context) {
        used = true;
        Written before = written;
        if (before != null) {
            if (before.contentType() != null) {
                request.getHeaders().set(HttpHeaders.CONTENT_TYPE, before.contentType());
            }
            request.getHeaders().setContentLength(before.bytes().length);
            return request.writeWith(
                    Mono.fromSupplier(() -> request.bufferFactory().wrap(before.bytes())));
        }
        return inserter.insert(recording(request), context);
    }

    private ClientHttpRequest recording(ClientHttpRequest request) {
        return new ClientHttpRequestDecorator(request) {
            @Override
            public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
                return super.writeWith(
                        body instanceof Mono<? extends DataBuffer> whole
                                ? whole.doOnNext(bytes -> keep(bytes, getHeaders()))
                                : body);
            }
        };
    }

    private void keep(DataBuffer buffer, HttpHeaders headers) {
        if (buffer.readableByteCount() <= MOST_BYTES) {
            byte[] bytes = new byte[buffer.readableByteCount()];
            buffer.toByteBuffer(buffer.readPosition(), java.nio.ByteBuffer.wrap(bytes), 0, bytes.length);
            written = new Written(bytes, headers.getFirst(HttpHeaders.CONTENT_TYPE));
        }
    }
}
