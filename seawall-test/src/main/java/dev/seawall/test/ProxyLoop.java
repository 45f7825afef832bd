package dev.seawall.test;

import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The proxy's one thread. A fault leaves thousands of connections hanging, too many for a thread each. */
final class ProxyLoop implements Runnable {
    private static final int MAX_LINKS = 10_000;
    private static final long NANOS_FOR_A_PORT = 5_000_000_000L;
    private static final long ACCEPT_PAUSE_NANOS = 100_000_000;

    private interface Binding<T> {
        T bind() throws IOException;
    }

    private record Change(Fault fault, CompletableFuture<Boolean> applied) {}

    final ProxyCounts counts = new ProxyCounts();
    final InetSocketAddress address;
    private final InetSocketAddress target;
    private final Selector selector;
    private final Set<ProxyConnection> links = new HashSet<>();
    private final AtomicReference<@Nullable Change> pending = new AtomicReference<>();
    private final long origin = System.nanoTime();
    private volatile boolean stopping;
    private ServerSocketChannel listener;
    private @Nullable SocketChannel portHolder;
    private InjectedFault fault = new InjectedFault(Fault.NONE, 0);
    private long wakeAt = Nanos.NEVER;

    ProxyLoop(InetSocketAddress listenOn, InetSocketAddress target) throws IOException {
        this.target = target;
        this.listener = listen(listenOn);
        try {
            this.address = (InetSocketAddress) listener.getLocalAddress();
            this.selector = Selector.open();
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    /** One change at a time: the caller waits for the result before it asks for another. */
    CompletableFuture<Boolean> change(Fault next) {
        Change change = new Change(next, new CompletableFuture<>());
        pending.set(change);
        selector.wakeup();
        return change.applied();
    }

    void stop() {
        stopping = true;
        selector.wakeup();
    }

    @Override
    public void run() {
        try (selector) {
            try {
                watchListener();
                while (!stopping) {
                    turn();
                }
            } finally {
                links.forEach(link -> link.close(true));
                listener.close();
                freePort();
            }
        } catch (IOException e) {
            Logs.named(FaultProxy.class.getName())
                    .log(System.Logger.Level.ERROR, "The fault proxy on " + address + " stopped", e);
        }
    }

    private void turn() throws IOException {
        Change change = pending.getAndSet(null);
        if (change != null) {
            apply(change);
            return; // applying it may have used up a wake-up meant for the next change, or for stop()
        }
        if (now() >= fault.flipsAt()) {
            fault.flip(now());
            enforce();
            return;
        }
        long next = Math.min(wakeAt, fault.flipsAt());
        selector.select(this::ready, next == Nanos.NEVER ? 0 : Math.max(0, next - now()) / 1_000_000 + 1);
        long now = now();
        if (now >= wakeAt) {
            wakeAt = Nanos.NEVER;
            watchListener();
            for (ProxyConnection link : List.copyOf(links)) {
                if (now >= link.wakeAt()) {
                    link.pump(now);
                }
                track(link);
            }
        }
    }

    private void apply(Change change) {
        try {
            fault = new InjectedFault(change.fault(), now());
            enforce();
            change.applied().complete(true);
        } catch (IOException e) {
            change.applied().completeExceptionally(e);
        }
    }

    private void enforce() throws IOException {
        if (fault.forConnections().kind == Fault.Kind.REFUSE) {
            stopListening();
        } else if (!listener.isOpen()) {
            freePort();
            listener = onceFree(() -> listen(address));
            watchListener();
        }
        for (ProxyConnection link : List.copyOf(links)) {
            link.faultChanged(fault, now());
            track(link);
        }
        selector.selectNow(this::ready); // ends the connections that the fault has closed
    }

    /** A socket that is bound but does not listen refuses connections, and keeps other sockets off the port. */
    private void stopListening() throws IOException {
        if (listener.isOpen()) {
            SocketChannel holder = SocketChannel.open();
            portHolder = holder;
            holder.setOption(StandardSocketOptions.SO_REUSEADDR, true); // the proxy's connections are on the port too
            listener.close();
            selector.selectNow(key -> {}); // a registered socket really closes only at the next selection
            onceFree(() -> holder.bind(address)).setOption(StandardSocketOptions.SO_REUSEADDR, false);
        }
    }

    /** A process that this JVM is starting holds a copy of each socket for a moment, and so keeps a closed one's port. */
    private <T> T onceFree(Binding<T> binding) throws IOException {
        for (long start = now(); ; LockSupport.parkNanos(1_000_000)) {
            try {
                return binding.bind();
            } catch (IOException taken) {
                if (now() - start > NANOS_FOR_A_PORT) {
                    throw taken;
                }
            }
        }
    }

    private void freePort() throws IOException {
        if (portHolder != null) {
            portHolder.close();
            portHolder = null;
        }
    }

    private void ready(SelectionKey key) {
        if (key.attachment() instanceof ProxyConnection link) {
            pump(link);
            return;
        }
        try {
            SocketChannel client = listener.accept();
            if (client != null && links.size() >= MAX_LINKS) {
                ProxyConnection.close(client, true);
            } else if (client != null) {
                ProxyConnection link = new ProxyConnection(client, target, selector, counts, fault);
                links.add(link);
                pump(link);
            }
        } catch (IOException outOfFileDescriptors) {
            key.interestOps(0); // or the waiting connection would spin this loop
            wakeAt = Math.min(wakeAt, now() + ACCEPT_PAUSE_NANOS);
        }
    }

    private void pump(ProxyConnection link) {
        if (link.isOpen()) {
            link.pump(now());
        }
        track(link);
    }

    private void track(ProxyConnection link) {
        if (link.isOpen()) {
            wakeAt = Math.min(wakeAt, link.wakeAt());
        } else {
            links.remove(link);
        }
    }

    private void watchListener() throws IOException {
        if (listener.isOpen()) {
            listener.register(selector, SelectionKey.OP_ACCEPT);
        }
    }

    private long now() {
        return System.nanoTime() - origin;
    }

    private static ServerSocketChannel listen(InetSocketAddress address) throws IOException {
        ServerSocketChannel channel = ServerSocketChannel.open();
        try {
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
            channel.bind(address, 1024).configureBlocking(false);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw new IOException(
                    "Cannot listen on " + address.getHostString() + ":" + address.getPort() + ": " + e.getMessage(), e);
        }
    }
}
