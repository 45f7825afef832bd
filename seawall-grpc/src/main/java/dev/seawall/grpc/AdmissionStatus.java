package dev.seawall.grpc;

import dev.seawall.GuardException;
import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.Refusal;
import io.grpc.Metadata;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** Translates between a {@link Refusal} and gRPC's statuses and trailers. */
final class AdmissionStatus {
    private AdmissionStatus() {}

    /** Returns the answer for a failure that comes from a guard, or from a server further down that ran out of time. */
    static @Nullable Refusal of(Throwable failure) {
        Refusal guarded = Refusal.ofHandler(failure);
        if (guarded != null) {
            return guarded;
        }
        Metadata below = Status.trailersFromThrowable(failure);
        return below != null && HeaderNames.REFUSED_DEADLINE.equals(below.get(MetadataKeys.REFUSED))
                ? Refusal.DEPENDENCY_TIMED_OUT
                : null;
    }

    /** Returns what replaces a status that gRPC or a guarded stub has made of a guard's exception. A handler's own stays. */
    static @Nullable Refusal replacing(Status status) {
        Throwable cause = status.getCause();
        if (cause == null) {
            return null;
        }
        boolean fromStub =
                cause instanceof GuardException guarded && guarded.getMessage().equals(status.getDescription());
        boolean fromGrpc = status.getCode() == Status.Code.UNKNOWN && status.getDescription() == null;
        return fromStub || fromGrpc ? of(cause) : null;
    }

    static Status statusOf(Refusal refusal, @Nullable Throwable cause) {
        Status status = refusal.status() == 504 ? Status.DEADLINE_EXCEEDED : Status.UNAVAILABLE;
        return status.withDescription(refusal.detail().replace("request", "call"))
                .withCause(cause);
    }

    static Metadata trailersOf(Refusal refusal) {
        Metadata trailers = new Metadata();
        if (refusal.refusedHeader() != null) {
            trailers.put(MetadataKeys.REFUSED, refusal.refusedHeader());
        }
        if (refusal.equals(Refusal.SHED)) {
            trailers.put(MetadataKeys.PUSHBACK, Integer.toString(Refusal.retryAfterMillis()));
        }
        return trailers;
    }

    /** Returns an HTTP status that means the same to admission: a success, a timeout or another failure. */
    static int httpStatusOf(Status status) {
        return switch (status.getCode()) {
            case OK -> 200;
            case CANCELLED -> 499;
            case DEADLINE_EXCEEDED -> 504;
            default -> 500;
        };
    }
}
