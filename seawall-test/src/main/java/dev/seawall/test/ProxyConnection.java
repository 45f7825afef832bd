package dev.seawall.test;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.seawall.internal.Nanos;
import dev.seawall.test.Fault.Kind;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One client's connection and its twin to the server. Only the proxy's thread touches it. */
final class ProxyConnection {
    private static final int BUFFER_BYTES = 8192;
    private static final long HALF_CLOSED_IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Outside HTTP, a client that has been silent for this long begins something new, though the server has not answered. */
    private static final long SILENCE_NANOS = 2_000_000;

    private final SocketChannel client;
    private final InetSocketAddress target;
    private final Selector selector;
    private final ProxyCounts counts;
    private final ByteBuffer request = ByteBuffer.allocate(BUFFER_BYTES);
    private final ByteBuffer response = ByteBuffer.allocate(BUFFER_BYTES);
    private final RequestScanner scanner = new RequestScanner();
    private InjectedFault injected;

    /** What strikes the exchange that is under way. */
    private Fault fault;

    /** The status that the proxy itself gives to the request that it is reading, or 0. It outlasts a change of the fault. */
    private int ownStatus;

    private boolean hasAnswered;
    private int scannedBytes;
    private long clientSpokeAt;
    private @Nullable SocketChannel server;
    private ResponseLimiter gate = new ResponseLimiter();
    private boolean clientSpokeLast;
    private boolean clientEnded;
    private boolean serverEnded;
    private boolean lostBytes;
    private boolean wasSwallowed;
    private long wakeAt = Nanos.NEVER;
    private long lastActive;

    ProxyConnection(
            SocketChannel client,
            InetSocketAddress target,
            Selector selector,
            ProxyCounts counts,
            InjectedFault injected) {
        this.injected = injected;
        this.fault = injected.forConnections();
        this.client = client;
        this.target = target;
        this.selector = selector;
        this.counts = counts;
        counts.open.incrementAndGet();
        counts.accepted.incrementAndGet();
    }

    /** When {@link #pump} must run again even if neither socket is ready. */
    long wakeAt() {
        return wakeAt;
    }

    boolean isOpen() {
        return client.isOpen();
    }

    void faultChanged(InjectedFault next, long now) {
        injected = next;
        fault = next.forConnections();
        gate.faultChanged();
        if (fault.kind == Kind.RESET || fault.kind == Kind.REFUSE) {
            strikeDead();
        } else if (lostBytes && fault.kind != Kind.BLACK_HOLE) {
            close(true);
        } else {
            pump(now);
        }
    }

    /** Moves whatever the sockets and the fault allow, without blocking. */
    void pump(long now) {
        wakeAt = Nanos.NEVER;
        try {
            if (client.isBlocking()) {
                prepare(client);
            }
            readRequest(now);
            scan(now);
            if (fault.kind == Kind.BLACK_HOLE || fault.kind == Kind.RESET) {
                swallow();
            } else {
                relay(now);
            }
        } catch (IOException eitherSideBroke) {
            close(true);
        }
    }

    private void readRequest(long now) throws IOException {
        int read = clientEnded ? 0 : client.read(request);
        if (read < 0) {
            clientEnded = true;
            lastActive = now;
            counts.open.decrementAndGet();
        } else if (read > 0) {
            counts.bytes.addAndGet(read);
            if (!clientSpokeLast || (!scanner.isHttp() && now - clientSpokeAt > SILENCE_NANOS)) {
                counts.requests.incrementAndGet();
            }
            if (!clientSpokeLast) {
                gate = new ResponseLimiter();
            }
            clientSpokeLast = true;
            clientSpokeAt = now;
        }
    }

    private void scan(long now) {
        while (scannedBytes < request.position() && scanner.isHttp()) {
            switch (scanner.next(request.get(scannedBytes++))) {
                case NONE -> {}
                case REQUEST_LINE -> chooseFault(now);
                case AWAITS_CONTINUE -> answer("Connection: close\r\n");
                case END -> endRequest();
            }
        }
        if (!scanner.isHttp()) {
            scannedBytes = request.position();
        }
        if (ownStatus != 0) {
            dropRequestBytes(scannedBytes);
        }
    }

    private void chooseFault(long now) {
        if (injected.isByRequest()) {
            // The server may have a part of this line already, or lack the end of the request before it.
            boolean isWhole = scannedBytes == scanner.requestLineBytes();
            fault = isWhole ? injected.forRequest(scanner.path(), now) : Fault.NONE;
            ownStatus = fault.status;
            hasAnswered = false;
        }
    }

    private void endRequest() {
        answer("");
        counts.listener.accept(scanner.request(ownStatus));
        if (ownStatus != 0) {
            dropRequestBytes(scannedBytes);
            ownStatus = 0;
        }
    }

    private void answer(String headers) {
        if (ownStatus != 0 && !hasAnswered) {
            byte[] head = ("HTTP/1.1 " + ownStatus + " Injected\r\nContent-Length: 0\r\n" + headers
                            + (ownStatus == 429 ? "Retry-After: 1\r\n" : "") + "\r\n")
                    .getBytes(US_ASCII);
            if (head.length <= response.remaining()) { // otherwise the client is not reading
                response.put(head);
            }
            hasAnswered = true;
            clientSpokeLast = false;
            counts.strikes.incrementAndGet();
        }
    }

    private void dropRequestBytes(int count) {
        discard(request, count);
        scannedBytes -= count;
    }

    /** A request line waits until it is whole, if the fault depends on it. */
    private int bytesForServer() {
        boolean holdsLine = injected.isByRequest() && scanner.isBetweenRequests() && !clientEnded;
        return Math.max(0, request.position() - (holdsLine ? scanner.requestLineBytes() : 0));
    }

    private void strikeDead() {
        counts.strikes.incrementAndGet();
        close(true);
    }

    private void swallow() throws IOException {
        if (fault.kind == Kind.RESET && request.position() > 0) {
            strikeDead();
            return;
        }
        if (clientEnded) {
            close(true);
            return;
        }
        if (server != null) {
            boolean listening = server.isConnected() && !serverEnded;
            serverEnded |= listening && server.read(response) < 0;
            server.register(selector, listening ? OP_READ : 0, this);
        }
        lostBytes |= request.position() > 0 || response.position() > 0;
        if (!wasSwallowed && (lostBytes || server == null)) { // a new client may be waiting for the server's greeting
            wasSwallowed = true;
            counts.strikes.incrementAndGet();
        }
        dropRequestBytes(request.position());
        response.clear();
        client.register(selector, OP_READ, this);
    }

    private void relay(long now) throws IOException {
        wasSwallowed = false;
        SocketChannel upstream = server == null ? connect() : server;
        boolean connected = upstream.finishConnect();
        if (connected) {
            exchangeWith(upstream, now);
        }
        if (fault.kind == Kind.LOSE_RESPONSE && response.position() > 0 && scanner.isBetweenRequests()) {
            counts.strikes.incrementAndGet();
            close(false);
            return;
        }
        int allowed = response.position() == 0 ? 0 : gate.allowance(fault, response, now);
        int written = client.write(response.slice(0, allowed));
        gate.passed(response, written);
        discard(response, written);
        boolean heldByFault = response.position() > 0 && allowed == 0;
        if (heldByFault && gate.markHeld()) {
            counts.heldResponses.incrementAndGet();
            counts.strikes.incrementAndGet();
        }
        boolean responseEnded = serverEnded && response.position() == 0;

        // A client that closed looks like one that only finished sending. While a fault holds its answer, it has left.
        long giveUpAt = clientEnded ? lastActive + HALF_CLOSED_IDLE_NANOS : Nanos.NEVER;
        if (clientEnded && (heldByFault || (responseEnded && request.position() == 0) || now >= giveUpAt)) {
            close(false);
            return;
        }
        if (responseEnded) {
            client.shutdownOutput();
        }
        wakeAt = Math.min(giveUpAt, heldByFault ? gate.opensAt() : Nanos.NEVER);
        int clientOps = interest(!clientEnded && request.hasRemaining(), response.position() > 0 && !heldByFault);
        int serverOps = interest(!serverEnded && response.hasRemaining(), bytesForServer() > 0);
        client.register(selector, clientOps, this);
        upstream.register(selector, connected ? serverOps : OP_CONNECT, this);
    }

    private void exchangeWith(SocketChannel upstream, long now) throws IOException {
        if (bytesForServer() > 0) {
            dropRequestBytes(upstream.write(request.slice(0, bytesForServer())));
        }
        if (clientEnded && request.position() == 0) {
            upstream.shutdownOutput();
        }
        int read = serverEnded ? 0 : upstream.read(response);
        serverEnded |= read < 0;
        if (read > 0) {
            counts.bytes.addAndGet(read);
            clientSpokeLast = false;
            lastActive = now;
        }
    }

    private SocketChannel connect() throws IOException {
        SocketChannel upstream = SocketChannel.open();
        server = upstream;
        prepare(upstream);
        upstream.connect(target);
        return upstream;
    }

    void close(boolean reset) {
        if (!isOpen()) {
            return;
        }
        if (!clientEnded) {
            counts.open.decrementAndGet();
        }
        close(client, reset);
        if (server != null) {
            close(server, reset);
        }
    }

    static void close(SocketChannel channel, boolean reset) {
        try (channel) {
            if (reset) {
                channel.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
        } catch (IOException alreadyBroken) {
            // The peer has the end of the connection either way.
        }
    }

    private static void prepare(SocketChannel channel) throws IOException {
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    private static void discard(ByteBuffer buffer, int count) {
        buffer.flip().position(count).compact();
    }

    private static int interest(boolean read, boolean write) {
        return (read ? OP_READ : 0) | (write ? OP_WRITE : 0);
    }
}
