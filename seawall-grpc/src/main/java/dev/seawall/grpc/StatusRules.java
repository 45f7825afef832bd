package dev.seawall.grpc;

import static java.time.Duration.ofMillis;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.http.HeaderNames;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells the guard what the statuses of one call mean, and whether the call may be repeated. */
final class StatusRules<R> extends CallAdapter<List<ResponseEvent<R>>> {
    private static final Pattern MILLIS = Pattern.compile("[0-9]{1,10}");

    private final String method;
    private volatile boolean requestIsSpent;

    StatusRules(OutgoingCall<?, R> call) {
        super(traitsOf(call));
        method = call.method().getFullMethodName();
    }

    @Override
    public String route() {
        return method;
    }

    /** Any single request may be retried while it has not been sent. Its attempt says when it has. */
    private static CallTrait[] traitsOf(OutgoingCall<?, ?> call) {
        if (!call.sendsOneMessage()) {
            return new CallTrait[] {CallTrait.SINGLE_ATTEMPT};
        }
        List<CallTrait> traits = new ArrayList<>(3);
        traits.add(CallTrait.REPEATABLE);
        if (!call.isIdempotent()) {
            traits.add(CallTrait.NOT_HEDGED);
        }
        if (call.isBlockingAndUnary()) {
            traits.add(CallTrait.CALLER_WAITS);
        }
        return traits.toArray(CallTrait[]::new);
    }

    void forbidRepeats() {
        requestIsSpent = true;
    }

    @Override
    public boolean canRepeatNow() {
        return !requestIsSpent;
    }

    /** Returns whether the status shows a server that works. A cancellation shows nothing, and is often this side's own. */
    static boolean isAnswer(Status status) {
        return !verdictOn(status).isFailure() && status.getCode() != Status.Code.CANCELLED;
    }

    private static Verdict verdictOn(Status status) {
        return switch (status.getCode()) {
            case UNAVAILABLE -> Verdict.FAILURE.asOutage();
            case INTERNAL, UNKNOWN, DATA_LOSS -> Verdict.FAILURE;
            case DEADLINE_EXCEEDED -> Verdict.OUT_OF_TIME.asOutage();
            // A quota, or a message that is too large: one caller's must not open the breaker for all.
            case RESOURCE_EXHAUSTED -> Verdict.OVER_QUOTA;
            default -> Verdict.ANSWER;
        };
    }

    /** The stub throws for an answer too, and a call that this one has joined must not take that for a failure. */
    @Override
    public Verdict judgeResult(List<ResponseEvent<R>> events) {
        Status status = events.get(events.size() - 1).status();
        return status == null || status.isOk() ? Verdict.SUCCESS : Verdict.ANSWER;
    }

    @Override
    public Verdict judgeException(Exception thrown) {
        Status status = Status.fromThrowable(thrown);
        Verdict verdict = judge(status, Status.trailersFromThrowable(thrown));
        return verdict.withDetail("status " + status.getCode());
    }

    private static Verdict judge(Status status, @Nullable Metadata trailers) {
        Verdict verdict = verdictOn(status);

        if (trailers == null || !verdict.isFailure()) {
            return verdict;
        }
        if (HeaderNames.REFUSED_SHED.equals(trailers.get(MetadataKeys.REFUSED))) {
            verdict = Verdict.OVERLOADED.asOutage();
        }
        String wait = trailers.get(MetadataKeys.PUSHBACK);
        return wait != null && isMillis(wait) ? verdict.withRetryAfter(ofMillis(Long.parseLong(wait))) : verdict;
    }

    static boolean forbidsRetry(Metadata metadata) {
        String wait = metadata.get(MetadataKeys.PUSHBACK);
        return HeaderNames.RETRY_NO.equals(metadata.get(MetadataKeys.RETRY)) || (wait != null && !isMillis(wait));
    }

    private static boolean isMillis(String value) {
        return MILLIS.matcher(value).matches();
    }

    /** Returns the status of a call that has ended with none from the channel. */
    static Status statusOf(Throwable failure) {
        Status status;
        if (failure instanceof CallTimeoutException) {
            status = Status.DEADLINE_EXCEEDED;
        } else if (failure instanceof GuardException) {
            status = Status.UNAVAILABLE;
        } else if (failure instanceof CancellationException) {
            status = Status.CANCELLED;
        } else {
            return Status.fromThrowable(failure);
        }
        return status.withDescription(failure.getMessage()).withCause(failure);
    }
}
