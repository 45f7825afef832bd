package dev.seawall.internal;

import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks through the wrappers that adapters and frameworks put around a failure. */
public final class Causes {
    private static final int MAX_DEPTH = 16; // causes can form a loop

    private Causes() {}

    public static boolean isNetworkFailure(Throwable thrown) {
        return thrown instanceof SocketException
                || thrown instanceof SocketTimeoutException
                || thrown instanceof UnknownHostException;
    }

    /** Returns the exception and its causes, the outermost first. */
    public static Stream<Throwable> of(@Nullable Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_DEPTH);
    }

    /** Returns the outermost exception of this type among the failure and its causes. */
    public static <X extends Throwable> @Nullable X find(@Nullable Throwable failure, Class<X> type) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++) {
            if (type.isInstance(cause)) {
                return type.cast(cause);
            }
            cause = cause.getCause();
        }
        return null;
    }

    /** Whether no connection could be made. Each client has its own type for a timeout there. */
    public static boolean isFailureToConnect(Throwable failure) {
        return of(failure)
                .anyMatch(cause -> cause instanceof ConnectException
                        || cause instanceof NoRouteToHostException
                        || cause instanceof UnknownHostException
                        || cause.getClass().getName().endsWith("ConnectTimeoutException"));
    }
}
