package dev.seawall.apache.internal;

import dev.seawall.spi.http.BlockingBody;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.io.entity.HttpEntityWrapper;
import org.jspecify.annotations.Nullable;

/** A response's entity, whose reads the guard times. */
final class WatchedEntity extends HttpEntityWrapper {
    private final BlockingBody body;

    WatchedEntity(HttpEntity entity, BlockingBody body) {
        super(entity);
        this.body = body;
    }

    @Override
    public InputStream getContent() throws IOException {
        return body.open(super::getContent);
    }

    @Override
    public void writeTo(@Nullable OutputStream out) throws IOException {
        try (InputStream content = getContent()) {
            content.transferTo(out == null ? OutputStream.nullOutputStream() : out);
        }
    }

    @Override
    public void close() throws IOException {
        body.close(super::close);
    }
}
