package dev.seawall.internal.driver;

import static java.lang.invoke.MethodType.methodType;

import dev.seawall.internal.Agent;
import dev.seawall.internal.timeout.NameLookups;
import dev.seawall.internal.timeout.SocketWatch;
import java.io.Closeable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** What the agent calls, on every thread that uses a socket. An agent of any release must work with this. */
final class AgentCallbacks {
    /** The agent holds it weakly, so as not to keep this class loader. */
    private static final MethodHandle[] CALLBACKS = callbacks();

    private AgentCallbacks() {}

    static void register() {
        Agent.register(CALLBACKS);
    }

    private static MethodHandle[] callbacks() {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Class<?> self = AgentCallbacks.class;
        try {
            return new MethodHandle[] {
                lookup.findStatic(self, "begin", methodType(void.class, String.class, Object.class, Closeable.class)),
                lookup.findStatic(self, "end", methodType(Throwable.class, Throwable.class)),
                lookup.findStatic(
                        self, "lookUp", methodType(InetAddress[].class, String.class, Object.class, MethodHandle.class))
            };
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    static void begin(String kind, Object socket, Closeable closer) throws SocketTimeoutException {
        SocketWatch watch = ThreadState.socketsOfRunningWork();
        if (watch != null) {
            watch.begin(kind, socket, closer);
        }
    }

    static @Nullable Throwable end(@Nullable Throwable thrown) {
        SocketWatch watch = ThreadState.socketsOfRunningWork();
        return watch == null ? thrown : watch.end(thrown);
    }

    static InetAddress @Nullable [] lookUp(String host, Object entry, MethodHandle lookUp) throws UnknownHostException {
        SocketWatch watch = ThreadState.socketsOfRunningWork();
        return watch == null ? null : NameLookups.await(watch, host, entry, lookUp);
    }
}
