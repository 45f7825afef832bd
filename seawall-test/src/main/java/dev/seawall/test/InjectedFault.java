package dev.seawall.test;

import dev.seawall.internal.Nanos;
import java.util.Random;

/** A fault from the moment of its injection: whether it is on just now, and which requests it strikes. */
final class InjectedFault {
    private static final long SECOND = 1_000_000_000;

    private final Fault fault;
    private final long since;
    private final Random draws = new Random(1);
    private boolean isOn = true;
    private long flipsAt;
    private long second;
    private int passedThisSecond;

    InjectedFault(Fault fault, long now) {
        this.fault = fault;
        this.since = now;
        this.flipsAt = Nanos.plus(now, fault.reach.flapNanos());
    }

    long flipsAt() {
        return flipsAt;
    }

    void flip(long now) {
        isOn = !isOn;
        flipsAt = Nanos.plus(now, fault.reach.flapNanos());
    }

    boolean isByRequest() {
        return isOn && fault.isByRequest();
    }

    /** What strikes every connection, whatever it carries. */
    Fault forConnections() {
        return isOn && !fault.isByRequest() ? fault : Fault.NONE;
    }

    Fault forRequest(String path, long now) {
        Fault.Reach reach = fault.reach;
        String below = reach.path().endsWith("/") ? reach.path() : reach.path() + "/";
        if (!(path + "/").startsWith(below) || draws.nextDouble() >= reach.share()) {
            return Fault.NONE;
        }
        if (second != (now - since) / SECOND) {
            second = (now - since) / SECOND;
            passedThisSecond = 0;
        }
        return passedThisSecond++ < reach.freeEachSecond() ? Fault.NONE : fault;
    }
}
