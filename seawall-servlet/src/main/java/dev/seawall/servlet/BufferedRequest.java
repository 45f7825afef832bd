package dev.seawall.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A request whose body has been read, to be compared with its repeats', and can be read again by the handler. */
final class BufferedRequest extends HttpServletRequestWrapper {
    private static final String NOT_ASYNC = "A request with an Idempotency-Key cannot be asynchronous";
    private static final String TOMCAT_PARSE_FAILURE = "org.apache.catalina.parameter_parse_failed_reason";

    private final Map<String, String[]> form;
    private final byte[] body;
    private final ServletInputStream stream;
    private @Nullable BufferedReader reader;

    private BufferedRequest(HttpServletRequest request, Map<String, String[]> form, byte[] body) {
        super(request);
        this.form = form;
        this.body = body;
        stream = new Body(new ByteArrayInputStream(body));
    }

    /** Returns null if the body is over the limit. */
    static @Nullable BufferedRequest read(HttpServletRequest request, int limit) throws IOException {
        if (request.getContentLengthLong() > limit) {
            return null;
        }
        // The container can parse a form only before anyone has read the body.
        Map<String, String[]> form =
                hasType(request, "application/x-www-form-urlencoded") ? request.getParameterMap() : Map.of();
        byte[] body = request.getInputStream().readNBytes(limit + 1);
        BufferedRequest buffered = new BufferedRequest(request, form, body);
        if (request.getContentLengthLong() >= 0) {
            return buffered;
        }
        // A form of unknown length can be measured only now that it is parsed. Past a limit of its own, Tomcat 10 drops
        // it.
        boolean dropped = "POST_TOO_LARGE".equals(String.valueOf(request.getAttribute(TOMCAT_PARSE_FAILURE)));
        long formBytes = buffered.encodedForm().length()
                - 1L
                - Objects.toString(request.getQueryString(), "").length();
        return dropped || Math.max(formBytes, body.length) > limit ? null : buffered;
    }

    static boolean hasType(HttpServletRequest request, String prefix) {
        String type = request.getContentType();
        return type != null && type.regionMatches(true, 0, prefix, 0, prefix.length());
    }

    /** All that a repeat must share with the first request. Its hash is stored, so its form must never change. */
    byte[] payload() {
        String head = getMethod() + " " + getRequestURI() + "?" + Objects.toString(getQueryString(), "") + "\n";
        var payload = new ByteArrayOutputStream();
        payload.writeBytes((head + encodedForm() + "\n").getBytes(UTF_8));
        payload.writeBytes(body);
        return payload.toByteArray();
    }

    private String encodedForm() {
        var text = new StringBuilder();
        new TreeMap<>(form).forEach((name, values) -> {
            for (String value : values) {
                text.append(URLEncoder.encode(name, UTF_8))
                        .append('=')
                        .append(URLEncoder.encode(value, UTF_8))
                        .append('&');
            }
        });
        return text.toString();
    }

    @Override
    public ServletInputStream getInputStream() {
        return stream;
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (reader == null) {
            reader = new BufferedReader(
                    new InputStreamReader(stream, Objects.toString(getCharacterEncoding(), "ISO-8859-1")));
        }
        return reader;
    }

    @Override
    public boolean isAsyncSupported() {
        return false;
    }

    @Override
    public AsyncContext startAsync() {
        throw new IllegalStateException(NOT_ASYNC);
    }

    @Override
    public AsyncContext startAsync(ServletRequest request, ServletResponse response) {
        throw new IllegalStateException(NOT_ASYNC);
    }

    private static final class Body extends ServletInputStream {
        private final ByteArrayInputStream bytes;

        Body(ByteArrayInputStream bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read() {
            return bytes.read();
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            return bytes.read(into, offset, length);
        }

        @Override
        public boolean isFinished() {
            return bytes.available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            throw new IllegalStateException(NOT_ASYNC);
        }
    }
}
