package dev.seawall.servlet;

import dev.seawall.spi.server.IncomingRequest;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** Tells a request when its response begins. It does so before the write, since one large write can last the whole download. */
final class FirstByte {
    private final HttpServletResponse response;
    private final IncomingRequest incoming;
    private long written;
    private boolean hasGone;

    FirstByte(HttpServletResponse response, IncomingRequest incoming) {
        this.response = response;
        this.incoming = incoming;
    }

    void beforeFlush() {
        if (!hasGone) {
            hasGone = true;
            if (response.getStatus() < HttpServletResponse.SC_BAD_REQUEST) {
                incoming.responseBegan();
                incoming.endDeadline();
            }
        }
    }

    private void beforeWrite(int length) {
        written += length;
        if (!hasGone && written >= response.getBufferSize()) {
            beforeFlush();
        }
    }

    ServletOutputStream watch(ServletOutputStream out) {
        return new ServletOutputStream() {
            @Override
            public void write(int oneByte) throws IOException {
                beforeWrite(1);
                out.write(oneByte);
            }

            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                beforeWrite(length);
                out.write(bytes, from, length);
            }

            @Override
            public void print(@Nullable String text) throws IOException {
                beforeWrite(String.valueOf(text).length());
                out.print(text); // which the container may encode in its own way
            }

            @Override
            public void flush() throws IOException {
                beforeFlush();
                out.flush();
            }

            @Override
            public void close() throws IOException {
                beforeFlush();
                out.close();
            }

            @Override
            public boolean isReady() {
                return out.isReady();
            }

            @Override
            public void setWriteListener(WriteListener listener) {
                out.setWriteListener(listener);
            }
        };
    }

    PrintWriter watch(PrintWriter writer) {
        return new PrintWriter(writer) {
            @Override
            public void write(int character) {
                beforeWrite(1);
                writer.write(character);
            }

            @Override
            public void write(char[] text, int from, int length) {
                beforeWrite(length);
                writer.write(text, from, length);
            }

            @Override
            public void write(String text, int from, int length) {
                beforeWrite(length);
                writer.write(text, from, length);
            }

            @Override
            @SuppressWarnings("AnnotateFormatMethod") // It overrides one.
            public PrintWriter format(String pattern, @Nullable Object... values) {
                beforeWrite(pattern.length());
                writer.format(pattern, values); // Jetty uses the response's locale
                return this;
            }

            @Override
            public void flush() {
                beforeFlush();
                writer.flush();
            }
        };
    }
}
