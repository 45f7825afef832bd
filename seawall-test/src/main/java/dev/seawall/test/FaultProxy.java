package dev.seawall.test;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.internal.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A TCP proxy whose faults are switched while it runs. Point the code under test at {@link #port()} instead of the
 * server.
 *
 * <pre>{@code
 * try (FaultProxy proxy = FaultProxy.to(serverPort)) {
 *     proxy.inject(Fault.latency(Duration.ofSeconds(20)));
 *     // call 127.0.0.1:proxy.port(), expect a timeout, and see openConnections() fall to 0
 *     proxy.heal();
 * }
 * }</pre>
 *
 * <p>It runs on real time and is safe to use from any thread. It holds 10,000 connections and resets any more.
 */
public final class FaultProxy implements AutoCloseable {
    private static final Daemons THREADS = new Daemons("seawall-fault-proxy");
    private static final long PATIENCE_SECONDS = 30;

    private final ProxyLoop loop;
    private final CompletableFuture<Void> stopped;

    @GuardedBy("this")
    private boolean closed;

    private FaultProxy(ProxyLoop loop) {
        this.loop = loop;
        this.stopped =
                CompletableFuture.runAsync(loop, task -> THREADS.newThread(task).start());
    }

    /** Starts a proxy on a free loopback port, for a server on the given loopback port. */
    public static FaultProxy to(int port) throws IOException {
        return to(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    }

    /** Starts a proxy on a free loopback port. */
    public static FaultProxy to(InetSocketAddress server) throws IOException {
        return between(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), server);
    }

    /**
     * Starts a proxy on the given address. Whoever can reach that address can reach the server.
     *
     * @throws IOException if the address is taken, or a host is unknown
     */
    public static FaultProxy between(InetSocketAddress listenOn, InetSocketAddress server) throws IOException {
        if (resolved(listenOn).equals(resolved(server))) {
            throw new IllegalArgumentException(
                    "The proxy would forward to itself on port " + server.getPort() + "; give it a port of its own");
        }
        return new FaultProxy(new ProxyLoop(listenOn, server));
    }

    /** The address that clients connect to. */
    public InetSocketAddress address() {
        return loop.address;
    }

    /** The port that clients connect to. */
    public int port() {
        return loop.address.getPort();
    }

    /**
     * Replaces the fault, on open connections too. It is in force when this returns.
     *
     * @throws IllegalStateException if the proxy is closed
     */
    public synchronized void inject(Fault fault) {
        Objects.requireNonNull(fault, "fault");
        if (closed) {
            throw new IllegalStateException("The proxy is closed");
        }
        await(loop.change(fault));
    }

    /** Ends the fault. Bytes that it held back are delivered at once. */
    public void heal() {
        inject(Fault.NONE);
    }

    /** Connections that neither the client nor the proxy has closed. A close takes a moment to arrive, so poll this. */
    public int openConnections() {
        return loop.counts.open.get();
    }

    /** Connections accepted since the start. */
    public long acceptedConnections() {
        return loop.counts.accepted.get();
    }

    /**
     * How often a client began to send, on a new connection or after the server had. In plain HTTP/1.1 that is the
     * number of requests. In other protocols, speaking after a silence counts too.
     */
    public long requests() {
        return loop.counts.requests.get();
    }

    /** How many responses a fault has held back, in whole or in part. */
    public long heldResponses() {
        return loop.counts.heldResponses.get();
    }

    /** How often a fault has struck a request, a response or a connection. Refused connections cannot be counted. */
    public long strikes() {
        return loop.counts.strikes.get();
    }

    /** The bytes that it has read, from clients and from the server. */
    public long bytes() {
        return loop.counts.bytes.get();
    }

    /** Sets the listener that hears of each HTTP/1 request. It runs on the proxy's thread, so it must not block. */
    public void onRequest(Consumer<? super ProxiedRequest> listener) {
        Objects.requireNonNull(listener, "listener");
        loop.counts.listener = request -> {
            try {
                listener.accept(request);
            } catch (RuntimeException | AssertionError e) {
                Daemons.report(e);
            }
        };
    }

    /** Resets every connection and frees the port. Closing again does nothing. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            loop.stop();
            await(stopped);
        }
    }

    private static void await(CompletableFuture<?> step) {
        try {
            step.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            throw new IllegalStateException("The proxy failed: " + e.getCause(), e);
        }
    }

    private static InetSocketAddress resolved(InetSocketAddress address) throws UnknownHostException {
        if (address.isUnresolved()) {
            throw new UnknownHostException("Unknown host " + address.getHostString());
        }
        return address;
    }
}
