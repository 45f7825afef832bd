package dev.seawall.okhttp;

import dev.seawall.spi.http.RecordedUpload;
import java.io.IOException;
import java.io.OutputStream;
import okhttp3.MediaType;
import okhttp3.RequestBody;
import okio.BufferedSink;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/** The caller's body, which every attempt sends alike. */
final class RecordedRequestBody extends RequestBody {
    private final RequestBody original;
    private final RecordedUpload upload = new RecordedUpload();

    RecordedRequestBody(RequestBody original) {
        this.original = original;
    }

    boolean canBeSentAgain() {
        return upload.canBeSentAgain();
    }

    @Override
    public void writeTo(BufferedSink sink) throws IOException {
        upload.write(this::writeOriginal, sink.outputStream());
    }

    private void writeOriginal(OutputStream out) throws IOException {
        BufferedSink sink = Okio.buffer(Okio.sink(out));
        original.writeTo(sink);
        if (sink.isOpen()) {
            sink.emit();
        }
    }

    @Override
    public @Nullable MediaType contentType() {
        return original.contentType();
    }

    @Override
    public long contentLength() throws IOException {
        return original.contentLength();
    }

    @Override
    public boolean isOneShot() {
        return original.isOneShot();
    }
}
