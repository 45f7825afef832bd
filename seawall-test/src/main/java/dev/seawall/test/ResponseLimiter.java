package dev.seawall.test;

import dev.seawall.internal.Nanos;
import java.nio.ByteBuffer;

/** Decides how much of one response a fault lets through, and when. */
final class ResponseLimiter {
    private static final int END_OF_HEADERS = 0x0d0a0d0a;
    private static final long UNSET = -1;

    private long passed;
    private int lastFourBytes;
    private boolean inBody;
    private boolean wasHeld;
    private boolean isUnderWay;
    private long opensAt = UNSET;

    /** How many of the bytes from the start of {@code held} to its position may go now. */
    int allowance(Fault fault, ByteBuffer held, long now) {
        int waiting = held.position();
        int free = (int) Math.min(waiting, Math.max(0, fault.freeBytes - passed));
        return switch (fault.kind) {
            case NONE, STATUS, LOSE_RESPONSE -> waiting;
            case LATENCY -> isUnderWay || pauseIsOver(fault, now) ? waiting : 0;
            case THROTTLE -> free == 0 && pauseIsOver(fault, now) ? 1 : free;
            case STALL_BODY -> inBody ? 0 : headerBytes(held, free);
            case BLACK_HOLE, RESET, REFUSE -> 0;
        };
    }

    /** Records that the first {@code count} bytes of {@code held} went to the client. */
    void passed(ByteBuffer held, int count) {
        for (int i = 0; i < count && !inBody; i++) {
            lastFourBytes = lastFourBytes << 8 | (held.get(i) & 0xff);
            inBody = lastFourBytes == END_OF_HEADERS;
        }
        if (count > 0) {
            passed += count;
            isUnderWay = true;
            opensAt = UNSET;
        }
    }

    /** Returns true the first time that it is asked. */
    boolean markHeld() {
        boolean first = !wasHeld;
        wasHeld = true;
        return first;
    }

    /** A server that pushes, as a broker does, has one endless response, which the new fault must strike too. */
    void faultChanged() {
        isUnderWay = false;
        wasHeld = false;
        opensAt = UNSET;
    }

    long opensAt() {
        return opensAt == UNSET ? Nanos.NEVER : opensAt;
    }

    private boolean pauseIsOver(Fault fault, long now) {
        if (opensAt == UNSET) {
            opensAt = Nanos.plus(now, fault.drawPause());
        }
        return now >= opensAt;
    }

    private int headerBytes(ByteBuffer held, int most) {
        int window = lastFourBytes;
        int count = 0;
        while (count < most && window != END_OF_HEADERS) {
            window = window << 8 | (held.get(count++) & 0xff);
        }
        return count;
    }
}
