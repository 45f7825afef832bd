package dev.seawall.internal.call;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallRejectedException;
import dev.seawall.GuardException;
import dev.seawall.internal.Causes;
import dev.seawall.internal.call.CallOutcome.Kind;
import dev.seawall.spi.Verdict;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Tells errors from failures. It runs users' classifiers, and never throws. */
public final class OutcomeClassifier {
    private OutcomeClassifier() {}

    /** {@code joined} is the last call that joined this attempt, if any: what its adapter saw still counts. */
    @SuppressWarnings({"NullAway", "ReferenceEquality"}) // the result is null only where T is nullable
    static CallOutcome result(Call call, @Nullable Object result, JoinedCalls.@Nullable Ending joined) {
        Verdict verdict;
        try {
            verdict = requireNonNull(call.adapter.judgeResult(result), "The adapter gave no verdict");
        } catch (Throwable fromClassifier) {
            call.discard(result);
            return CallOutcome.of(Kind.ERROR, fromClassifier);
        }
        if (verdict.isFailure()) {
            return new CallOutcome(Kind.FAILURE, null, verdict);
        }
        CallOutcome afterInnerFailure = JoinedCalls.afterInnerFailure(joined, result);
        if (afterInnerFailure != null) {
            return afterInnerFailure;
        }
        return verdict == Verdict.SUCCESS ? CallOutcome.SUCCESS : new CallOutcome(Kind.SUCCESS, null, verdict);
    }

    static CallOutcome exception(Call call, Throwable thrown, JoinedCalls.@Nullable Ending joined) {
        if (!(thrown instanceof Exception exception)) {
            return CallOutcome.of(Kind.ERROR, thrown);
        }
        if (thrown instanceof CancellationException || thrown instanceof InterruptedException) {
            return CallOutcome.cancelled(thrown);
        }
        try {
            return classify(call, exception, joined);
        } catch (Exception fromClassifier) {
            return new CallOutcome(Kind.FAILURE, suppressing(thrown, fromClassifier), Verdict.FAILURE);
        } catch (Throwable fromClassifier) {
            return CallOutcome.of(Kind.ERROR, suppressing(fromClassifier, thrown));
        }
    }

    private static CallOutcome classify(Call call, Exception thrown, JoinedCalls.@Nullable Ending joined) {
        if (call.settings.fallsBackOn().test(thrown)) {
            return CallOutcome.of(Kind.IGNORED_WITH_FALLBACK, thrown);
        }
        if (call.settings.ignored().test(thrown)) {
            return CallOutcome.of(Kind.IGNORED, thrown);
        }
        if (Causes.find(thrown, GuardException.class) instanceof CallRejectedException) {
            return CallOutcome.of(Kind.REJECTED, thrown);
        }
        Verdict inner = JoinedCalls.explaining(joined);
        Verdict verdict = inner == null ? call.adapter.judgeException(thrown) : inner;
        return verdict.isFailure()
                ? new CallOutcome(Kind.FAILURE, thrown, verdict)
                : CallOutcome.of(
                        call.settings.fallsBackOnAnswers() ? Kind.IGNORED_WITH_FALLBACK : Kind.IGNORED, thrown);
    }

    /** Keeps both exceptions visible. */
    @SuppressWarnings("ReferenceEquality")
    public static Throwable suppressing(Throwable main, Throwable other) {
        if (main != other && main.getCause() != other) {
            main.addSuppressed(other);
        }
        return main;
    }
}
