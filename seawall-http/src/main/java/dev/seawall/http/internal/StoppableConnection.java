package dev.seawall.http.internal;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HttpExchange;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.ProtocolException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;

/**
 * What Feign or Spring sees in place of the JDK's connection. It can be aborted, and it sends an unsafe request once.
 *
 * <p>The JDK silently sends a request again if no response comes, unless the request is streamed. So an unsafe request that
 * the caller does not stream is streamed from here, with a fixed length. The JDK then follows no redirect, so this class does.
 */
public final class StoppableConnection extends HttpURLConnection {
    private static final int MAX_REDIRECTS = 20;
    private static final Set<Integer> REDIRECTS = Set.of(300, 301, 302, 303, 307);
    private static final Set<String> CREDENTIALS = Set.of("authorization", "proxy-authorization", "cookie", "cookie2");
    private static final boolean JDK_RESENDS_POST =
            Boolean.parseBoolean(System.getProperty("sun.net.http.retryPost", "true"));

    /** Makes the JDK's connection for a URL, with the application's settings, and does not connect it. */
    public interface Opener {
        HttpURLConnection open(URL url) throws IOException;
    }

    private final Opener opener;
    private final HttpExchange exchange;
    private final List<Map.Entry<String, String>> headers = new ArrayList<>();
    private volatile HttpURLConnection real;
    private volatile boolean answered;
    private boolean unsafe;
    private @Nullable ByteArrayOutputStream heldBody;

    @GuardedBy("this")
    private @Nullable InputStream responseBody;

    /** It takes over the settings of {@code first}. The opener is used only to follow a redirect. */
    StoppableConnection(HttpURLConnection first, Opener opener, HttpExchange exchange) {
        super(first.getURL());
        this.opener = opener;
        this.exchange = exchange;
        this.real = first;
        this.unsafe = !exchange.isIdempotent();
        method = first.getRequestMethod();
        doOutput = first.getDoOutput();
        instanceFollowRedirects = first.getInstanceFollowRedirects();
        allowUserInteraction = first.getAllowUserInteraction();
        setConnectTimeout(first.getConnectTimeout());
        setReadTimeout(first.getReadTimeout());
        exchange.host().ifPresent(host -> {
            first.setRequestProperty("Host", host);
            if (first.getRequestProperty("Host") == null) {
                exchange.cannotSetHost("sun.net.http.allowRestrictedHeaders=true");
            }
        });
    }

    @Override
    public void addRequestProperty(String name, String value) {
        real.addRequestProperty(name, value);
        headers.add(Map.entry(name, value));
    }

    @Override
    public void setRequestProperty(String name, String value) {
        real.setRequestProperty(name, value);
        headers.removeIf(header -> header.getKey().equalsIgnoreCase(name));
        headers.add(Map.entry(name, value));
    }

    @Override
    public void setRequestMethod(String wanted) throws ProtocolException {
        real.setRequestMethod(wanted); // a user's own connection may accept more methods than the JDK's
        method = wanted;
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        if (method.equals("GET")) { // the JDK turns a GET with a body into a POST
            method = "POST";
            unsafe = true;
            if (!WorkScope.current().beginUnsafeWork()) {
                throw new CancellationException();
            }
        }
        if (mustBeStreamedFromHere()) {
            heldBody = new ByteArrayOutputStream(); // The caller does not stream, so the JDK would hold it too.
            return heldBody;
        }
        connectAsAsked();
        return real.getOutputStream();
    }

    private boolean mustBeStreamedFromHere() {
        return unsafe && chunkLength < 0 && fixedLength() < 0 && (JDK_RESENDS_POST || !method.equals("POST"));
    }

    private long fixedLength() {
        return Math.max(fixedContentLength, fixedContentLengthLong);
    }

    /** Connecting is put off until the body is written or the response is asked for, when it is known how to send. */
    @Override
    public void connect() {}

    private void connectAsAsked() throws IOException {
        if (connected) {
            return;
        }
        connected = true;
        if (chunkLength >= 0) {
            real.setChunkedStreamingMode(chunkLength);
        } else if (fixedLength() >= 0) {
            real.setFixedLengthStreamingMode(fixedLength());
        }
        real.setDoOutput(doOutput);
        connectReal(method, instanceFollowRedirects);
    }

    private void connectReal(String realMethod, boolean followsRedirects) throws IOException {
        real.setRequestMethod(realMethod);
        real.setInstanceFollowRedirects(followsRedirects);
        real.setAllowUserInteraction(allowUserInteraction);
        // An abort reaches neither a connect, nor a read of the body.
        real.setConnectTimeout(exchange.shorten(getConnectTimeout()));
        real.setReadTimeout(exchange.shorten(getReadTimeout()));
        exchange.wasNeverSent();
        exchange.throwIfAborted();
        real.connect();
        try {
            exchange.throwIfAborted();
        } catch (IOException aborted) {
            real.disconnect();
            throw aborted;
        }
        exchange.wasSent();
    }

    @Override
    public int getResponseCode() throws IOException {
        if (!answered) {
            if (!connected && mustBeStreamedFromHere()) {
                connected = true;
                sendStreamed();
            } else {
                connectAsAsked();
                awaitResponse();
            }
            answered = true;
            if (!real.getURL().toString().equals(url.toString())) {
                exchange.wasSent(); // the JDK has followed a redirect
            }
        }
        return real.getResponseCode();
    }

    private int awaitResponse() throws IOException {
        exchange.throwIfAborted(); // or the JDK would connect again
        return real.getResponseCode();
    }

    private void sendStreamed() throws IOException {
        for (int redirects = 0; redirects < MAX_REDIRECTS; redirects++) {
            int status = sendStreamedOnce();
            URL next = instanceFollowRedirects && REDIRECTS.contains(status) ? redirectTarget() : null;
            if (next == null) {
                return;
            }
            if (!next.getAuthority().equalsIgnoreCase(real.getURL().getAuthority())) {
                headers.removeIf(header -> CREDENTIALS.contains(header.getKey().toLowerCase(Locale.ROOT)));
            }
            real.getInputStream().close();
            real = opener.open(next);
            if (method.equals("POST") && status != 307) {
                real.setDoOutput(false);
                connectReal("GET", true); // with none of the request's headers, as the JDK does it
                awaitResponse();
                return;
            }
            headers.forEach(header -> real.addRequestProperty(header.getKey(), header.getValue()));
        }
        throw new ProtocolException("The server has redirected the request " + MAX_REDIRECTS + " times");
    }

    private int sendStreamedOnce() throws IOException {
        if (heldBody == null && !method.equals("PUT") && real.getRequestProperty("Content-Type") == null) {
            // The JDK would call it a form, which a server may refuse. This is the nearest thing to no type.
            real.setRequestProperty("Content-Type", "");
        }
        real.setFixedLengthStreamingMode(heldBody == null ? 0 : heldBody.size());
        real.setDoOutput(true);
        connectReal(method, false);
        try (OutputStream out = real.getOutputStream()) {
            if (heldBody != null) {
                heldBody.writeTo(out);
            }
        }
        return awaitResponse();
    }

    @SuppressWarnings("deprecation") // URI would refuse locations that the JDK follows
    private @Nullable URL redirectTarget() throws IOException {
        String location = real.getHeaderField("Location");
        URL next = location == null ? null : new URL(real.getURL(), location);
        return next != null && next.getProtocol().equalsIgnoreCase(url.getProtocol()) ? next : null;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        getResponseCode();
        return requireNonNull(abandonable(real.getInputStream()));
    }

    @Override
    public @Nullable InputStream getErrorStream() {
        return abandonable(real.getErrorStream());
    }

    private synchronized @Nullable InputStream abandonable(@Nullable InputStream body) {
        if (body == null) {
            return null;
        }
        if (responseBody == null) {
            responseBody = new AbandonableStream(body, method.equals("HEAD") ? 0 : real.getContentLengthLong());
            exchange.onAbort(responseBody);
        }
        return responseBody;
    }

    /** Once there is a response, this would wait for the body's reader, or close a connection that is back in the pool. */
    @Override
    public void disconnect() {
        HttpURLConnection sending = real;
        if (answered) {
            return;
        }
        if (sending instanceof HttpsURLConnection secure
                && secure.getSSLSocketFactory() instanceof TlsSockets sockets) {
            sockets.withoutLinger(sending::disconnect);
        } else {
            sending.disconnect();
        }
    }

    @Override
    public @Nullable String getResponseMessage() throws IOException {
        return real.getResponseMessage();
    }

    @Override
    public Map<String, List<String>> getHeaderFields() {
        return real.getHeaderFields();
    }

    @Override
    public @Nullable String getHeaderField(String name) {
        return real.getHeaderField(name);
    }

    @Override
    public @Nullable String getHeaderField(int index) {
        return real.getHeaderField(index);
    }

    @Override
    public @Nullable String getHeaderFieldKey(int index) {
        return real.getHeaderFieldKey(index);
    }

    @Override
    public boolean usingProxy() {
        return real.usingProxy();
    }
}
