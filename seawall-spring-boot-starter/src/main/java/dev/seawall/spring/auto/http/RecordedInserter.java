package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.RecordedUpload;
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

    private final BodyInserter<?, ? super ClientHttpRequest> inserter;
    private final RecordedUpload upload = new RecordedUpload();
    private volatile boolean used;
    private volatile @Nullable String contentType;

    RecordedInserter(BodyInserter<?, ? super ClientHttpRequest> inserter) {
        this.inserter = inserter;
    }

    boolean wasUsed() {
        return used;
    }

    boolean canBeRepeated() {
        return upload.canBeSentAgain() || inserter.equals(BodyInserters.empty());
    }

    @Override
    public Mono<Void> insert(ClientHttpRequest request, Context context) {
        used = true;
        byte[] before = upload.bytes();
        if (before != null) {
            if (contentType != null) {
                request.getHeaders().set(HttpHeaders.CONTENT_TYPE, contentType);
            }
            request.getHeaders().setContentLength(before.length);
            return request.writeWith(
                    Mono.fromSupplier(() -> request.bufferFactory().wrap(before)));
        }
        upload.begin();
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

    /** The client may subscribe to the body again, as for a redirect, and only the first time is kept. */
    private void keep(DataBuffer buffer, HttpHeaders headers) {
        if (upload.canBeSentAgain()) {
            return;
        }
        contentType = headers.getFirst(HttpHeaders.CONTENT_TYPE);
        try (DataBuffer.ByteBufferIterator parts = buffer.readableByteBuffers()) {
            parts.forEachRemaining(upload::append);
        }
        upload.end();
    }
}
