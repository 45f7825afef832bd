package dev.seawall.internal.strategy;

import static dev.seawall.internal.Nanos.NEVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.CircuitBreaker.State;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Compares the breaker, the budget and the rate limit with the plainest code that does the same, on random histories. */
class ReferencePropertiesTest {
    private static final long WINDOW = 100;
    private static final long BREAK = 30;
    private static final long ATTEMPT = 20;

    /** Keeps every result, and numbers its stays in each state. */
    private static final class PlainBreaker {
        record Result(long tenth, boolean failed) {}

        record Admission(int id, int stay, long at, int refusalsBefore) {}

        final BreakerSettings numbers;
        final List<Result> results = new ArrayList<>();
        final List<Admission> trials = new ArrayList<>();
        State state = State.CLOSED;
        int stay;
        int admissions;
        int passed;
        int failedTrials;
        int refusals;
        int extraPlaces;
        long since;
        /** A success reads no clock, so it is dated by the last admission or failure. */
        long lastSeen;

        PlainBreaker(BreakerSettings numbers) {
            this.numbers = numbers;
        }

        void moveTo(State next, long now) {
            state = next;
            since = now;
            stay++;
            passed = 0;
            failedTrials = 0;
            extraPlaces = 0;
            results.clear();
            trials.clear();
        }

        synchronized Admission admit(long now) {
            if (state == State.OPEN && now >= since + BREAK) {
                moveTo(State.HALF_OPEN, now);
            }
            trials.removeIf(trial -> now >= trial.at + ATTEMPT + BREAK);
            if (state == State.OPEN
                    || (state == State.HALF_OPEN
                            && passed + failedTrials + trials.size() >= numbers.trials() + extraPlaces)) {
                refusals++;
                return null;
            }
            lastSeen = now;
            Admission admission = new Admission(admissions++, stay, now, refusals);
            if (state == State.HALF_OPEN) {
                trials.add(admission);
            }
            return admission;
        }

        synchronized void release(Admission admission) {
            if (trials.remove(admission) && refusals > admission.refusalsBefore) {
                extraPlaces++;
            }
        }

        synchronized void record(Admission admission, boolean failed, long now) {
            if (state == State.HALF_OPEN && trials.remove(admission)) {
                if (failed
                        ? ++failedTrials > numbers.trialFailures()
                        : ++passed == numbers.trials() - numbers.trialFailures()) {
                    moveTo(failed ? State.OPEN : State.CLOSED, now);
                }
            } else if (state == State.CLOSED && admission.stay == stay) {
                lastSeen = failed ? now : lastSeen;
                long tenth = lastSeen / (WINDOW / 10);
                results.add(new Result(tenth, failed));
                if (numbers.lastCalls() == 0) {
                    results.removeIf(result -> result.tenth <= tenth - 10);
                } else if (results.size() > numbers.lastCalls()) {
                    results.remove(0);
                }
                long failures = results.stream().filter(Result::failed).count();
                if (failed
                        && results.size() >= numbers.minimumCalls()
                        && failures >= numbers.failureRatio() * results.size()) {
                    moveTo(State.OPEN, now);
                }
            }
        }
    }

    @Property(seed = "1", tries = 500)
    void theBreakerAgrees(
            @ForAll long history,
            @ForAll @IntRange(min = 1, max = 4) int quarters,
            @ForAll @IntRange(min = 1, max = 12) int minimumCalls,
            @ForAll @IntRange(min = 1, max = 3) int trials,
            @ForAll @IntRange(max = 2) int trialFailures,
            @ForAll boolean countsLastCalls) {
        record Running(BreakerState.Ticket ticket, PlainBreaker.Admission admission) {}
        BreakerSettings numbers = new BreakerSettings(
                quarters / 4.0,
                WINDOW,
                countsLastCalls ? 12 : 0,
                minimumCalls,
                BREAK,
                trials,
                Math.min(trialFailures, trials - 1),
                NEVER,
                0,
                false);
        BreakerState circuit = new BreakerState(numbers);
        PlainBreaker plain = new PlainBreaker(numbers);
        Random random = new Random(history);
        List<Running> running = new ArrayList<>();
        long now = 0;
        for (int step = 0; step < 400; step++) {
            now += random.nextInt(40) == 0 ? random.nextInt(150) : random.nextInt(4);
            if (running.isEmpty() || random.nextBoolean()) {
                Running call = new Running(circuit.admit(now, now + ATTEMPT, Stages.STRANGER), plain.admit(now));
                assertThat(call.ticket == null).isEqualTo(call.admission == null);
                if (call.ticket != null) {
                    running.add(call);
                }
                continue;
            }
            Running call = running.remove(random.nextInt(running.size()));
            int verdict = random.nextInt(10);
            if (verdict == 0) {
                circuit.release(call.ticket);
                plain.release(call.admission);
            } else if (verdict < 5) {
                circuit.wentBadly(call.ticket, true, false, now, () -> "a failure");
                plain.record(call.admission, true, now);
            } else {
                circuit.succeeded(call.ticket, 0);
                plain.record(call.admission, false, now);
            }
            assertThat(circuit.state()).isEqualTo(plain.state);
        }
    }

    /** Earns with every call and refills with every second, where the real one works both out when asked. */
    private static final class PlainBudget {
        int tenths;
        int reserve = 10;
        int secondsRefilling;

        synchronized void call() {
            tenths = Math.min(1000, tenths + 1);
        }

        synchronized void tick() {
            if (reserve < 10 && ++secondsRefilling == 10) {
                reserve++;
                secondsRefilling = 0;
            }
        }

        synchronized boolean withdraw() {
            if (tenths >= 10) {
                tenths -= 10;
                return true;
            }
            boolean any = reserve > 0;
            reserve -= any ? 1 : 0;
            return any;
        }
    }

    @Property(seed = "2", tries = 300)
    void theBudgetAgrees(@ForAll long history) {
        RetryBudget budget = new RetryBudget();
        PlainBudget plain = new PlainBudget();
        Random random = new Random(history);
        long seconds = 0;
        long calls = 0;
        for (int step = 0; step < 400; step++) {
            for (int i = random.nextInt(200) == 0 ? 1200 : random.nextInt(8); i > 0; i--, calls++) {
                plain.call();
            }
            for (int i = random.nextInt(60) == 0 ? random.nextInt(150) : random.nextInt(2); i > 0; i--, seconds++) {
                plain.tick();
            }
            long now = seconds * 1_000_000_000;
            assertThat(budget.withdraw(now, calls)).isEqualTo(plain.withdraw());
            assertThat(budget.available(now, calls)).isEqualTo(plain.reserve + plain.tenths / 10);
        }
    }

    @Property(seed = "3", tries = 300)
    void theRateLimitAgrees(
            @ForAll @IntRange(min = 1, max = 8) int calls,
            @ForAll @IntRange(max = 150) int maxWait,
            @ForAll @Size(min = 50, max = 200) List<@IntRange(max = 40) Integer> gaps) {
        RateWindow limit = new RateWindow(new RateWindow.Settings(calls, WINDOW, maxWait));
        List<Long> turns = new ArrayList<>();
        long now = 0;
        for (int gap : gaps) {
            now += gap;
            long deadline = now + 120;
            int cost = gap % 4 == 0 ? 1 + gap % 3 : 1;
            int mustExpire = Math.min(turns.size(), turns.size() + cost - calls);
            long turn = Math.max(
                    turns.isEmpty() ? now : Math.max(now, turns.get(turns.size() - 1)),
                    mustExpire <= 0 ? 0 : turns.get(mustExpire - 1) + WINDOW);
            boolean granted = turn - now <= maxWait && turn < deadline && cost <= calls;
            assertThat(limit.reserve(now, deadline, cost)).isEqualTo(granted ? turn : NEVER);
            if (granted) {
                turns.addAll(Collections.nCopies(cost, turn));
            }
        }
    }

    @Property(seed = "5", tries = 300)
    void theLongestTotalOfABackoffIsTheSumOfItsWaits(
            @ForAll @IntRange(max = 500) int first,
            @ForAll @IntRange(max = 5000) int more,
            @ForAll @IntRange(min = 2, max = 8) int halves,
            @ForAll @IntRange(max = 40) int failures) {
        Backoff backoff =
                new Backoff(first * 1_000_000L, (first + more) * 1_000_000L, halves / 2.0, Backoff.Jitter.NONE);
        double sum = 0;
        for (int failure = 1; failure <= failures; failure++) {
            sum += (double) backoff.limitAfter(failure);
        }
        assertThat(backoff.longestTotal(failures)).isBetween(sum - 100, sum + 100);
    }

    @Property(seed = "4", tries = 20)
    void aLargeRateLimitNeverPassesItsQuotaAndWastesLittleOfIt(
            @ForAll @IntRange(min = 1025, max = 5000) int calls, @ForAll long history) {
        long period = 1_000_000;
        RateWindow limit = new RateWindow(new RateWindow.Settings(calls, period, 0));
        Random random = new Random(history);
        List<Long> turns = new ArrayList<>();
        for (long now = 0; now < 10 * period; now += random.nextInt(100)) {
            if (limit.reserve(now, NEVER, 1) != NEVER) {
                assertThat(turns.size() < calls || now - turns.get(turns.size() - calls) >= period)
                        .isTrue();
                turns.add(now);
            }
        }
        assertThat(turns.size()).isGreaterThanOrEqualTo((int) (9.9 * calls));
    }
}
