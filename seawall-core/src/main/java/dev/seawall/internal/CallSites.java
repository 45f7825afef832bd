package dev.seawall.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the application's own line in a stack that passes through a guard. */
public final class CallSites {
    private static final Pattern PLUMBING = Pattern.compile(
            "(java|javax|jakarta|jdk|sun|com\\.sun|kotlin|kotlinx|reactor|feign|org\\.springframework|org\\.hibernate)\\..*"
                    + "|dev\\.seawall\\.(internal|spi|shed|http|okhttp|apache|feign|grpc|reactor|kotlin|jdbc|cache|spring\\.auto)\\..*"
                    + "|dev\\.seawall\\.Guard|.*\\$\\$(SpringCGLIB|Lambda).*|.*\\$Proxy\\d+");
    /** Libraries whose frames lie between the application and an adapter. */
    private static final Pattern CLIENTS = Pattern.compile(
            "(okhttp3|okio|retrofit2|org\\.apache|io\\.(grpc|netty|micrometer)|com\\.(zaxxer|fasterxml|google)|tools\\.jackson|org\\.(jooq|jdbi|mybatis|eclipse))\\..*"
                    + "|dev\\.seawall\\.(CallContext|ContextualExecutorService|(servlet|messaging|micrometer)\\.).*");

    private static final Set<String> INTERCEPTED = Set.of(
            "okhttp3.internal.connection.RealCall.execute",
            "org.springframework.http.client.InterceptingClientHttpRequest.executeInternal");

    private static final Pattern OWNER = Pattern.compile("^([^.]+\\.){0,2}");

    private CallSites() {}

    /**
     * Returns the innermost line of the application, which is whoever owns the code that entered the guard: if that is in
     * {@code com.shop.cart}, all of {@code com.shop}.
     */
    public static String applicationLine(StackTraceElement[] stack) {
        List<StackTraceElement> frames = Arrays.asList(stack);
        String owner = frames.stream()
                .dropWhile(frame -> !frame.getClassName().equals("dev.seawall.Guard"))
                .filter(frame -> !isPlumbing(frame))
                .findFirst()
                .map(CallSites::ownerOf)
                .orElse(null);
        return frames.stream()
                .filter(frame ->
                        !isPlumbing(frame) && (owner == null || ownerOf(frame).equals(owner)))
                .findFirst()
                .map(CallSites::describe)
                .orElse("an unknown place");
    }

    /** Returns the innermost line of whoever owns the request's handler, or else of a filter's owner. */
    public static String lineOfHandler(StackTraceElement[] stack) {
        List<StackTraceElement> candidates = Stream.of(stack)
                .takeWhile(frame -> !frame.getMethodName().equals("doFilter")
                        && !frame.getClassName().startsWith("io.grpc.stub."))
                .filter(frame -> !isPlumbing(frame)
                        && !CLIENTS.matcher(frame.getClassName()).matches()
                        && !frame.getClassName().startsWith("io.undertow."))
                .toList();
        String owner = candidates.isEmpty() ? "" : ownerOf(candidates.get(candidates.size() - 1));
        return Stream.concat(
                        candidates.stream().filter(frame -> ownerOf(frame).equals(owner)),
                        Stream.of(stack).filter(frame -> frame.getMethodName().startsWith("doFilter")))
                .findFirst()
                .map(CallSites::describe)
                .orElse("an unknown place");
    }

    /** Returns the line that entered a guard, or that reads what one has returned. There is none on Seawall's own threads. */
    public static Optional<String> callerOfGuard(StackTraceElement[] stack) {
        // The application's own interceptors run between its call and the guard.
        int start = IntStream.range(0, stack.length)
                .filter(index -> INTERCEPTED.contains(stack[index].getClassName() + "." + stack[index].getMethodName()))
                .findFirst()
                .orElse(0);
        return Stream.of(stack)
                .skip(start)
                .filter(frame -> !isPlumbing(frame)
                        && !CLIENTS.matcher(frame.getClassName()).matches())
                .findFirst()
                .map(CallSites::describe);
    }

    /** Leaves out the class loader and the module. */
    public static String describe(StackTraceElement frame) {
        return new StackTraceElement(
                        frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
                .toString();
    }

    /** Whether a callback of this class, or this lambda, is a library's wrapper around the application's work. */
    public static boolean isLibraryClass(Class<?> type) {
        return PLUMBING.matcher(type.getNestHost().getName()).matches();
    }

    private static boolean isPlumbing(StackTraceElement frame) {
        return PLUMBING.matcher(frame.getClassName()).matches();
    }

    private static String ownerOf(StackTraceElement frame) {
        return OWNER.matcher(frame.getClassName())
                .results()
                .findFirst()
                .orElseThrow()
                .group();
    }
}
