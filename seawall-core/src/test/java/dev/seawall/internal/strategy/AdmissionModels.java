package dev.seawall.internal.strategy;

import dev.seawall.CircuitBreaker.State;
import dev.seawall.Models;
import dev.seawall.Priority;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Explores the interleavings of the bulkhead and of the breaker. */
public abstract class AdmissionModels {
    private static final Logger LOG = Logger.getLogger("dev.seawall");

    @Test
    void aBulkheadNeverAdmitsMoreThanItsLimit() {
        Models.explore(() -> {
            PermitPool bulkhead = Stages.permits(2, 0);
            AtomicInteger admitted = new AtomicInteger();
            Runnable caller = () -> admitted.addAndGet(bulkhead.tryAcquire() ? 1 : 0);
            Models.race(caller, caller, caller);
            Models.check(admitted.get() == 2 && bulkhead.inUse() == 2, "not exactly two were admitted");
        });
    }

    @Test
    void aWaiterThatArrivesAsThePermitIsFreedGetsIt() {
        Models.explore(() -> {
            PermitPool bulkhead = Stages.permits(1, 2);
            AtomicInteger granted = new AtomicInteger();
            bulkhead.tryAcquire();
            Runnable waiter = () -> bulkhead.enqueue(Priority.NORMAL, granted::incrementAndGet);
            Models.race(waiter, waiter, bulkhead::release);
            Models.check(
                    granted.get() == 1 && bulkhead.inUse() == 1 && bulkhead.queued() == 1,
                    "a wake-up was lost or doubled");
        });
    }

    @Test
    void aWaiterThatLeavesAsItIsGrantedLosesNoPermit() {
        Models.explore(() -> {
            PermitPool bulkhead = Stages.permits(1, 2);
            bulkhead.tryAcquire();
            PermitPool.Waiter waiter = bulkhead.enqueue(Priority.NORMAL, () -> {});
            Models.race(
                    bulkhead::release,
                    () -> {
                        if (!bulkhead.withdraw(waiter)) {
                            bulkhead.release();
                        }
                    },
                    () -> {
                        if (bulkhead.tryAcquire()) {
                            bulkhead.release();
                        }
                    });
            Models.check(bulkhead.inUse() == 0 && bulkhead.queued() == 0, "a permit or a waiter was left");
        });
    }

    /** The checker would follow a log line into the logger. */
    @BeforeAll
    static void quiet() {
        LOG.setLevel(Level.OFF);
    }

    @AfterAll
    static void loud() {
        LOG.setLevel(null);
    }

    private static BreakerState circuit(List<State> changes) {
        BreakerState breaker = Stages.breaker(0.5, 1000, 2, 100, 1);
        breaker.changes.add(changes::add);
        return breaker;
    }

    @Test
    void failuresAtOnceOpenTheBreakerOnce() {
        Models.explore(() -> {
            List<State> changes = new ArrayList<>();
            BreakerState circuit = circuit(changes);
            Runnable failing = () -> {
                BreakerState.Ticket ticket = circuit.admit(0, 10, Stages.STRANGER);
                if (ticket != null) {
                    circuit.wentBadly(ticket, true, false, 0, () -> "a failure");
                }
            };
            Models.race(failing, failing, failing);
            circuit.changes.tell();
            Models.check(changes.size() == 1 && circuit.state() == State.OPEN, "it did not open exactly once");
        });
    }

    @Test
    void afterTheBreakOneCallIsTheTrialWhateverOldResultsArrive() {
        Models.explore(() -> {
            List<State> changes = new ArrayList<>();
            BreakerState circuit = circuit(changes);
            BreakerState.Ticket old = circuit.admit(0, 10, Stages.STRANGER);
            circuit.wentBadly(old, true, false, 0, () -> "a failure");
            circuit.wentBadly(old, true, false, 0, () -> "a failure");
            AtomicInteger trials = new AtomicInteger();
            Runnable caller = () -> trials.addAndGet(circuit.admit(100, 110, Stages.STRANGER) == null ? 0 : 1);
            Models.race(caller, caller, () -> {
                circuit.succeeded(old, 0);
                circuit.wentBadly(old, true, false, 100, () -> "a failure");
            });
            Models.check(trials.get() == 1 && circuit.state() == State.HALF_OPEN, "there was not exactly one trial");
        });
    }
}
