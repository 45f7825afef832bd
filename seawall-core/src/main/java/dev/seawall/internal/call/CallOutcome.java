package dev.seawall.internal.call;

import dev.seawall.CallTimeoutException;
import dev.seawall.Outcome;
import dev.seawall.internal.Causes;
import dev.seawall.spi.Verdict;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** How an attempt or a call ended. The drivers carry a result beside it, so that a success needs no new object. */
public final class CallOutcome {
    public enum Kind {
        SUCCESS(Outcome.SUCCESS),
        IGNORED(Outcome.IGNORED),
        /** An answer that came as an exception, and that gets the fallback all the same. */
        IGNORED_WITH_FALLBACK(Outcome.IGNORED),
        FAILURE(Outcome.FAILURE),
        TIMEOUT(Outcome.TIMEOUT),
        REJECTED(Outcome.REJECTED),
        CANCELLED(Outcome.CANCELLED),
        /** An {@link Error}, or a fault in the user's classifier: it says nothing about the dependency. */
        ERROR(Outcome.FAILURE);

        @SuppressWarnings("ImmutableEnumChecker") // it is immutable
        private final Outcome outcome;

        Kind(Outcome outcome) {
            this.outcome = outcome;
        }
    }

    /** Why a failed attempt may go on to another replica at once. */
    enum Move {
        NONE,
        NEVER_LEFT,
        SHED
    }

    public static final CallOutcome SUCCESS = new CallOutcome(Kind.SUCCESS, null, Verdict.SUCCESS);

    public final Kind kind;
    /** Null if it ended with a result. */
    public final @Nullable Throwable thrown;
    /** What it says about the dependency, which a joined call can make worse than {@link #kind}. */
    final Verdict verdict;

    final Move move;

    CallOutcome(Kind kind, @Nullable Throwable thrown, Verdict verdict) {
        this(kind, thrown, verdict, Move.NONE);
    }

    private CallOutcome(Kind kind, @Nullable Throwable thrown, Verdict verdict, Move move) {
        this.move = move;
        this.kind = kind;
        this.thrown = thrown;
        this.verdict = verdict;
    }

    public static CallOutcome of(Kind kind, Throwable thrown) {
        return new CallOutcome(kind, thrown, kind == Kind.TIMEOUT ? Verdict.OUT_OF_TIME : Verdict.ANSWER);
    }

    public static CallOutcome cancelled(@Nullable Throwable cause) {
        if (cause instanceof CancellationException) {
            return of(Kind.CANCELLED, cause);
        }
        CancellationException cancellation = new CancellationException("The caller gave up");
        cancellation.initCause(cause);
        return of(Kind.CANCELLED, cancellation);
    }

    CallOutcome leftTo(Move next) {
        return new CallOutcome(kind, thrown, verdict, next);
    }

    Outcome outcome() {
        return kind.outcome;
    }

    public boolean hasResult() {
        return thrown == null;
    }

    boolean isRetryable() {
        return kind == Kind.FAILURE || kind == Kind.TIMEOUT;
    }

    boolean isOutage() {
        return kind == Kind.FAILURE && (verdict.isOutage() || Causes.of(thrown).anyMatch(Causes::isNetworkFailure));
    }

    public boolean isPending() {
        return kind == Kind.FAILURE && verdict.is(Verdict.PENDING);
    }

    /** Returns how a call ends whose next attempt, after this failure, was refused. A pending answer is no ending. */
    public CallOutcome afterRefusalOfNext(CallOutcome refusal) {
        return refusal.kind == Kind.CANCELLED || (refusal.kind == Kind.TIMEOUT && isPending()) ? refusal : this;
    }

    public boolean getsFallback() {
        return isRetryable() || kind == Kind.REJECTED || kind == Kind.IGNORED_WITH_FALLBACK;
    }

    boolean isAnswer() {
        return kind == Kind.IGNORED || kind == Kind.IGNORED_WITH_FALLBACK;
    }

    /** Whether the dependency, and not this guard, gave up for lack of time. */
    boolean ranOutOfTimeBelow() {
        return kind == Kind.FAILURE && verdict.is(Verdict.OUT_OF_TIME);
    }

    boolean isOutOfDeadline() {
        return kind == Kind.TIMEOUT
                && thrown instanceof CallTimeoutException timeout
                && timeout.limitName().equals(CallTimeoutException.DEADLINE);
    }
}
