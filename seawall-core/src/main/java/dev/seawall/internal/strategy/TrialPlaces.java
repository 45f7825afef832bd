package dev.seawall.internal.strategy;

import dev.seawall.internal.Nanos;
import dev.seawall.internal.strategy.BreakerState.Applicant;
import dev.seawall.internal.strategy.BreakerState.Ticket;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may try a dependency during one half-open stay of its breaker, under the breaker's lock.
 *
 * <p>A trial may reach the dependency only by way of a second call through the same breaker. Refusing that call would
 * keep the breaker from ever closing, so it gets in by one of three ways:
 *
 * <ol>
 *   <li>If its context shows that it is inside the trial, it is part of that trial.
 *   <li>An adapter's call does not compete with the callbacks, which may be waiting for it on another thread.
 *   <li>When a trial ends with no verdict after another call was refused, there is one more place from then on.
 * </ol>
 *
 * <p>The third way also serves calls that are made side by side, where the refusal of one cancels the others.
 */
final class TrialPlaces {

    private static final class Trial implements Ticket {
        final boolean callback;
        final long refusalsBefore;
        /** A timeout settles a trial. This frees the place of one that has none, such as an idle connection. */
        final long losesPlaceAt;
        /** Work with no time limit may take any time, so its verdict counts even when it has lost its place. */
        final boolean unlimited;

        boolean settled;

        Trial(boolean callback, long refusalsBefore, long losesPlaceAt, boolean unlimited) {
            this.callback = callback;
            this.refusalsBefore = refusalsBefore;
            this.losesPlaceAt = losesPlaceAt;
            this.unlimited = unlimited;
        }
    }

    /** Its verdict is that of the trial, but its end is not the trial's end. */
    private record InsideTrial(Trial trial) implements Ticket {}

    private final Set<Trial> running = new HashSet<>();
    private int passed;
    private int failed;
    private long extraPlaces;
    private long refusals;

    static boolean isTrial(Ticket ticket) {
        return ticket instanceof Trial;
    }

    /** Returns whether a call has to be refused, when there are to be this many trials in all. */
    boolean refuses(int trials, long now, Applicant call) {
        running.removeIf(trial -> now >= trial.losesPlaceAt && !trial.unlimited);
        int rivals = 0;
        for (Trial trial : running) {
            rivals +=
                    !trial.settled && now < trial.losesPlaceAt && (call.runsUserCallback() || !trial.callback) ? 1 : 0;
        }
        if (rivals < Math.max(1, trials - passed - failed) + extraPlaces || trialAround(call) != null) {
            return false;
        }
        refusals++;
        return true;
    }

    /** Admits a call that is not refused. It keeps its place until {@code grace} after its deadline. */
    Ticket admit(long now, long deadline, long grace, Applicant call) {
        Trial outer = trialAround(call);
        if (outer != null) {
            return new InsideTrial(outer);
        }
        boolean unlimited = deadline == Nanos.NEVER;
        Trial trial =
                new Trial(call.runsUserCallback(), refusals, Nanos.plus(unlimited ? now : deadline, grace), unlimited);
        running.add(trial);
        return trial;
    }

    private @Nullable Trial trialAround(Applicant call) {
        return (Trial) call.findEnclosingTicket(ticket -> ticket instanceof Trial trial && running.contains(trial));
    }

    /** Notes a verdict, and returns whether it counts. Each trial has one, which is the first that it hears of. */
    boolean settle(Ticket ticket, boolean hasPassed) {
        Ticket own = ticket instanceof InsideTrial inside ? inside.trial : ticket;
        boolean counts = false;
        if (own instanceof Trial trial && running.contains(trial) && !trial.settled) {
            trial.settled = true;
            counts = true;
            passed += hasPassed ? 1 : 0;
            failed += hasPassed ? 0 : 1;
        }
        release(ticket);
        return counts;
    }

    int passed() {
        return passed;
    }

    int failed() {
        return failed;
    }

    void release(Ticket ticket) {
        if (ticket instanceof Trial trial
                && running.remove(trial)
                && !trial.settled
                && refusals > trial.refusalsBefore) {
            extraPlaces++;
        }
    }
}
