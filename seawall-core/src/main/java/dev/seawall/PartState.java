package dev.seawall;

import dev.seawall.internal.strategy.PartReport;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** How one replica or one route of a dependency stands, read at one moment. */
public final class PartState {
    private final String name;
    private final PartReport report;
    private final Duration age;
    private final Instant since;

    PartState(String name, PartReport report, long now) {
        this.name = name;
        this.report = report;
        this.age = Duration.ofNanos(Math.max(0, now - report.since()));
        this.since = Instant.now().minus(age).truncatedTo(ChronoUnit.MILLIS);
    }

    /** Returns the replica's address, or the route. */
    public String name() {
        return name;
    }

    /**
     * Returns {@code serving}, {@code standby}, {@code ejected} or {@code taken-out} for a replica, and {@code open} or {@code
     * held-back} for a route. Later releases may add more.
     */
    public String state() {
        return report.state();
    }

    /** Returns whether calls are kept from it. */
    public boolean isOut() {
        return !report.reason().isEmpty();
    }

    /** Returns why it is out, in the log's words, which may change. It is empty if it is not. */
    public String reason() {
        return report.reason();
    }

    /** Returns when it came into this state. */
    public Instant since() {
        return since;
    }

    /** Returns how long it has been in this state. */
    public Duration age() {
        return age;
    }

    @Override
    public String toString() {
        return name + " is " + state() + " since " + since + (isOut() ? ": " + reason() : "");
    }
}
