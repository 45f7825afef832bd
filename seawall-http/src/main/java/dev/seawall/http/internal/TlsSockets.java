package dev.seawall.http.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import javax.net.ssl.SSLSocketFactory;

/**
 * Remembers the sockets that it has made. Closing a TLS socket waits for a blocked write unless the socket is set not to
 * linger, and {@code HttpURLConnection} does not say which of them it is using.
 */
final class TlsSockets extends SSLSocketFactory {
    private final SSLSocketFactory factory;
    /** An entry lasts as long as its socket. */
    private final Set<Socket> made = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    TlsSockets(SSLSocketFactory factory) {
        this.factory = factory;
    }

    boolean wraps(SSLSocketFactory other) {
        return factory.equals(other);
    }

    /** Runs something that closes one of the sockets, while none of them lingers. */
    synchronized void withoutLinger(Runnable closing) {
        List<Socket> sockets = List.of(made.toArray(new Socket[0]));
        sockets.forEach(socket -> setNoLinger(socket, true));
        try {
            closing.run();
        } finally {
            sockets.forEach(socket -> setNoLinger(socket, false));
        }
    }

    private static void setNoLinger(Socket socket, boolean on) {
        try {
            socket.setSoLinger(on, 0);
        } catch (SocketException closed) {
            // Then it has no write to wait for.
        }
    }

    private Socket remember(Socket socket) {
        made.add(socket);
        return socket;
    }

    @Override
    public Socket createSocket() throws IOException {
        return remember(factory.createSocket());
    }

    @Override
    public Socket createSocket(Socket under, String host, int port, boolean autoClose) throws IOException {
        return remember(factory.createSocket(under, host, port, autoClose));
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return remember(factory.createSocket(host, port));
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
        return remember(factory.createSocket(host, port, local, localPort));
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return remember(factory.createSocket(host, port));
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
        return remember(factory.createSocket(host, port, local, localPort));
    }

    @Override
    public String[] getDefaultCipherSuites() {
        return factory.getDefaultCipherSuites();
    }

    @Override
    public String[] getSupportedCipherSuites() {
        return factory.getSupportedCipherSuites();
    }
}
