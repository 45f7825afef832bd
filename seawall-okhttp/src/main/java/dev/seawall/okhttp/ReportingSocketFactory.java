package dev.seawall.okhttp;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.Socket;
import java.util.function.Consumer;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The client's own factory, which also shows an attempt the socket that is being connected for it. OkHttp announces a
 * connect to the call's listener on the thread that asks for the socket: version 5 just before it does, and version 4 just after.
 */
final class ReportingSocketFactory extends SocketFactory {
    private static final ThreadLocal<@Nullable Consumer<Socket>> NEXT_SOCKET = new ThreadLocal<>();

    private static final ThreadLocal<@Nullable WeakReference<Socket>> LAST_SOCKET = new ThreadLocal<>();

    private final SocketFactory factory;

    private ReportingSocketFactory(SocketFactory factory) {
        this.factory = factory;
    }

    static SocketFactory around(SocketFactory factory) {
        return factory instanceof ReportingSocketFactory ? factory : new ReportingSocketFactory(factory);
    }

    /** Says who gets the socket of the connect that this thread is beginning, or with null, that nobody does. */
    static void reportTo(@Nullable Consumer<Socket> receiver) {
        WeakReference<Socket> last = LAST_SOCKET.get();
        LAST_SOCKET.remove();
        Socket made = last == null ? null : last.get();
        if (receiver != null && made != null && !made.isConnected() && !made.isClosed()) {
            receiver.accept(made);
        } else {
            NEXT_SOCKET.set(receiver);
        }
    }

    @Override
    public Socket createSocket() throws IOException {
        Consumer<Socket> receiver = NEXT_SOCKET.get();
        NEXT_SOCKET.remove();
        Socket socket = factory.createSocket();
        if (receiver == null) {
            LAST_SOCKET.set(new WeakReference<>(socket));
        } else {
            receiver.accept(socket);
        }
        return socket;
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return factory.createSocket(host, port);
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
        return factory.createSocket(host, port, local, localPort);
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return factory.createSocket(host, port);
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
        return factory.createSocket(host, port, local, localPort);
    }
}
