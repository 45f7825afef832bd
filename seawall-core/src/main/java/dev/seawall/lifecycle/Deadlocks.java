package dev.seawall.lifecycle;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.TimeSource;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds platform threads that wait for each other's locks. One sighting is not proof, since a timeout or an interrupt
 * may yet break the cycle, so a thread must be caught in two looks in a row.
 */
final class Deadlocks {
    /** A look stops every thread for a moment, so a flood of probes must not become a flood of looks. */
    private static final long NANOS_BETWEEN_LOOKS = 5_000_000_000L;

    private final TimeSource time;

    @GuardedBy("this")
    private Set<Long> suspects = Set.of();

    @GuardedBy("this")
    private long nextLook;

    @GuardedBy("this")
    private boolean found;

    Deadlocks(TimeSource time) {
        this.time = time;
    }

    synchronized boolean exist() {
        long now = time.nanoTime();
        if (now >= nextLook) {
            nextLook = now + NANOS_BETWEEN_LOOKS;
            long[] ids = ManagementFactory.getThreadMXBean().findDeadlockedThreads();
            Set<Long> seen = ids == null ? Set.of() : Arrays.stream(ids).boxed().collect(Collectors.toSet());
            found = !Collections.disjoint(seen, suspects);
            suspects = seen;
        }
        return found;
    }
}
