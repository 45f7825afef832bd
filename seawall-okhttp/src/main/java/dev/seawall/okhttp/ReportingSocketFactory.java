package dev.seawall.okhttp;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.function.Consumer;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The client's own factory, which also shows an attempt the socket that is being connected for it. OkHttp announces a
 * connect to the call's listener, and then asks for the socket on the same thread.
 */
final class ReportingSocketFactory extends SocketFactory {
    private static final ThreadLocal<@Nullable Consumer<Socket>> NEXT_SOCKET = new ThreadLocal<>();

    private final SocketFactory factory;

    private ReportingSocketFactory(SocketFactory factory) {
        this.factory = factory;
    }

    static SocketFactory around(SocketFactory factory) {
        return factory instanceof ReportingSocketFactory ? factory : new ReportingSocketFactory(factory);
    }

    /** Says who gets this thread's next socket, or with null, that nobody does. */
    static void reportNextTo(@Nullable Consumer<Socket> receiver) {
        NEXT_SOCKET.set(receiver);
    }

    @Override
    public Socket createSocket() throws IOException {
        Consumer<Socket> receiver = NEXT_SOCKET.get();
        NEXT_SOCKET.remove();
        Socket socket = factory.createSocket();
        if (receiver != null) {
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
