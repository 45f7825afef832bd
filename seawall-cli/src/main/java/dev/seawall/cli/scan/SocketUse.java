package dev.seawall.cli.scan;

import dev.seawall.cli.jvm.Frames;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the stack of one read or write says.
 *
 * @param isInbound it is a server's own, on a connection that it has accepted
 * @param awaitsPush it waits for what the other side may send some day, and not for an answer
 * @param isChannel it may not block, or has no stack that could tell, and then neither its length nor the socket's timeout says anything
 */
record SocketUse(
        List<String> callers,
        @Nullable ClientLibrary library,
        Guarding guarding,
        boolean isInbound,
        boolean awaitsPush,
        boolean isChannel,
        boolean isEncrypted,
        boolean isInSpring) {
    /** From the worst to the best. */
    enum Guarding {
        NONE,
        UNSEEN,
        /** A guard alone cannot end a read, but it can under the agent, which a recording does not show. */
        GUARD,
        ADAPTER
    }

    private static final Pattern SERVERS = Pattern.compile("""
            (sun\\.net\\.httpserver|org\\.apache\\.(tomcat\\.util\\.net|coyote)|org\\.eclipse\\.jetty\\.server|io\\.undertow\\.server
            |reactor\\.netty\\.http\\.server|io\\.helidon\\.webserver|org\\.glassfish\\.grizzly\\.http\\.server|org\\.h2\\.server)\\..*
            |.*\\.(NettyServerHandler|HttpServerCodec|Http1xServerConnection|TCPTransport)(\\$.*)?
            """, Pattern.COMMENTS);
    /** Some JDKs leave their own frames out, so the event loops are named too. */
    private static final Pattern CHANNELS = Pattern.compile("""
            sun\\.nio\\.ch\\.SocketChannelImpl
            |(io\\.(grpc\\.netty\\.shaded\\.io\\.)?netty|jdk\\.internal\\.net\\.http|org\\.(xnio|eclipse\\.jetty\\.io)
             |org\\.apache\\.(kafka\\.common\\.network|hc\\.core5\\.reactor|http\\.impl\\.nio))\\..*
            """, Pattern.COMMENTS);

    private static final Pattern SUBSCRIPTIONS = Pattern.compile(
            "redis\\.clients\\..*(PubSub|Monitor).*|.*\\.(getNotifications|processNotifies)|.*\\$MainLoop\\.run|.*\\.Http2Reader\\..*");
    private static final Pattern ADAPTERS =
            Pattern.compile("dev\\.seawall\\.(jdbc|spi\\.http|http|okhttp|apache|feign)\\..*");
    private static final Pattern GUARDS =
            Pattern.compile("dev\\.seawall\\.(internal\\.driver\\..*|spi\\.http\\.BlockingBody)");

    /** The stack begins with the innermost frame. */
    static SocketUse of(List<StackTraceElement> stack, boolean isComplete, Frames frames) {
        List<String> classes =
                stack.stream().map(StackTraceElement::getClassName).toList();
        ClientLibrary library = null;
        boolean isInbound = false;
        // Only the frames under the application's own say whose socket it is. A server's are also above each handler.
        for (StackTraceElement frame : stack) {
            library = ClientLibrary.of(frame.getClassName()).orElse(null);
            isInbound = SERVERS.matcher(frame.getClassName()).matches();
            if (library != null || isInbound || frames.mayBeApplication(frame.getClassName())) {
                break;
            }
        }
        List<String> callers = frames.applicationLines(stack);
        Guarding guarding = isComplete && !callers.isEmpty() ? Guarding.NONE : Guarding.UNSEEN;
        if (any(classes, GUARDS)) {
            guarding = any(classes, ADAPTERS) ? Guarding.ADAPTER : Guarding.GUARD;
        }
        return new SocketUse(
                callers,
                library,
                guarding,
                isInbound,
                any(
                        stack.stream()
                                .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                                .toList(),
                        SUBSCRIPTIONS),
                classes.isEmpty() || any(classes.stream().limit(6).toList(), CHANNELS),
                classes.stream().anyMatch(name -> name.startsWith("sun.security.ssl.")),
                classes.stream().anyMatch(name -> name.startsWith("org.springframework.")));
    }

    private static boolean any(List<String> names, Pattern pattern) {
        return names.stream().anyMatch(name -> pattern.matcher(name).matches());
    }
}
