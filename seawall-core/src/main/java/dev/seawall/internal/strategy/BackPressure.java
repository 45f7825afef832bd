package dev.seawall.internal.strategy;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.Priority;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the least important calls to a route that its server sheds. It sends a ninth more than the server has just
 * accepted, so about nine in ten are accepted, and the rest show when there is room again.
 */
public final class BackPressure {
    private static final System.Logger LOG = Logs.named("dev.seawall");

    private static final double ACCEPTED_SHARE = 0.9;

    /** Holding back begins below this share, so that a server which sheds a few calls is left to it. */
    private static final double LOW_SHARE = 0.8;

    /** The pace is set again after this long, and no sooner than after this many attempts. */
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int FEWEST_ATTEMPTS = 20;

    /** After two periods in which nothing was shed, the pace grows by this factor. */
    private static final double GROWTH = 1.5;

    /** The lowest pace, in attempts a second. It is enough to notice soon that the server has room. */
    private static final double LOWEST_PACE = 10;

    /** Each priority may run ahead of the pace by this many seconds more than the one below it. */
    private static final double SECONDS_AHEAD = 0.2;

    /** Where holding back has only cost answers, it rests for this long. */
    private static final long REST_NANOS = TimeUnit.MINUTES.toNanos(2);

    private final String guard;
    private final RouteStates<Route> routes = new RouteStates<>(RouteStates.MOST_ROUTES, Route::isIdle);

    public BackPressure(String guard) {
        this.guard = guard;
    }

    /** Whether no route has been shed lately, so that no attempt need be told of. */
    public boolean isIdle() {
        return routes.isEmpty();
    }

    /** Returns whether the attempt may be sent. */
    public boolean admit(String name, Priority priority, long now) {
        Route route = routes.find(name, now);
        if (route == null) {
            return true;
        }
        Boolean holds = route.endPeriodIfDue(now);
        if (holds != null) {
            String about = "Calls to '" + guard + "' for '" + PartReport.nameOfRoute(name) + "' are ";
            LOG.log(
                    holds ? Level.WARNING : Level.INFO,
                    about
                            + (holds
                                    ? "held back, the least important first: " + route.reason()
                                    : "no longer held back"));
        }
        return route.admit(priority, now);
    }

    public void wasShed(String name, long now) {
        Route route = routes.findOrAdd(name, now, () -> new Route(now));
        if (route != null) {
            route.wasShed(now);
        }
    }

    public void wasAccepted(String name, long now) {
        Route route = routes.find(name, now);
        if (route != null) {
            route.wasAccepted();
        }
    }

    public List<PartReport> report(long now) {
        List<PartReport> held = new ArrayList<>();
        routes.forEach(now, (name, route) -> route.addIfHeld(name, now, held));
        return held;
    }

    private static final class Route {
        /** In attempts a second, or zero while nothing is held back. */
        @GuardedBy("this")
        private double pace;

        /** How many attempts the callers are behind the pace. It is negative when they are ahead. */
        @GuardedBy("this")
        private double credit;

        @GuardedBy("this")
        private long creditedAt;

        @GuardedBy("this")
        private long periodBegan;

        @GuardedBy("this")
        private int accepted;

        @GuardedBy("this")
        private int shed;

        @GuardedBy("this")
        private boolean heldAny;

        @GuardedBy("this")
        private long since;

        @GuardedBy("this")
        private double shareBefore;

        @GuardedBy("this")
        private double acceptedBefore;

        @GuardedBy("this")
        private boolean wasInVain;

        @GuardedBy("this")
        private boolean shedNoneBefore;

        @GuardedBy("this")
        private long restsUntil;

        @GuardedBy("this")
        private long lastShed;

        Route(long now) {
            periodBegan = now;
            lastShed = now;
        }

        synchronized boolean admit(Priority priority, long now) {
            if (pace > 0) {
                double step = pace * SECONDS_AHEAD;
                credit = Math.min(step, credit + pace * Math.max(0, now - creditedAt) / 1e9);
                creditedAt = Math.max(creditedAt, now);
                int steps = priority == Priority.LOW ? 0 : priority == Priority.NORMAL ? 1 : 2;
                if (priority != Priority.CRITICAL && credit < -steps * step) {
                    heldAny = true;
                    return false;
                }
                credit = Math.max(-3 * step, credit - 1);
            }
            return true;
        }

        /** It is counted when it ends, as a refusal is. What is sent now may be shed only after a wait at the server. */
        synchronized void wasAccepted() {
            accepted++;
        }

        synchronized void wasShed(long now) {
            shed++;
            lastShed = now;
        }

        /** Returns whether it now holds calls back, or null if that has not changed. */
        synchronized @Nullable Boolean endPeriodIfDue(long now) {
            long took = now - periodBegan;
            int ended = accepted + shed;
            if (took < PERIOD_NANOS || (ended < FEWEST_ATTEMPTS && !(heldAny && shed == 0))) {
                return null;
            }
            boolean held = pace > 0;
            double share = ended == 0 ? 1 : (double) accepted / ended;
            double acceptedRate = accepted * 1e9 / took;
            if (held) {
                followServer(share, acceptedRate, now);
            } else if (share < LOW_SHARE && now >= restsUntil) {
                since = now;
                shareBefore = share;
                acceptedBefore = acceptedRate;
                wasInVain = false;
                pace = Math.max(LOWEST_PACE, acceptedRate / ACCEPTED_SHARE);
                credit = -pace * SECONDS_AHEAD;
                creditedAt = now;
            }
            periodBegan = now;
            accepted = 0;
            shed = 0;
            heldAny = false;
            return held == (pace > 0) ? null : !held;
        }

        @GuardedBy("this")
        private void followServer(double share, double acceptedRate, long now) {
            // A server that others overload sheds the same share of ours, however few. Sending less only gets fewer
            // answers.
            boolean inVain = share < (shareBefore + ACCEPTED_SHARE) / 2 && acceptedRate < LOW_SHARE * acceptedBefore;
            if (inVain && wasInVain) {
                pace = 0;
                restsUntil = now + REST_NANOS;
            } else if (!heldAny && share >= ACCEPTED_SHARE) {
                pace = 0;
            } else if (shed == 0) {
                pace *= shedNoneBefore ? GROWTH : 1 / ACCEPTED_SHARE;
            } else if (!inVain) {
                pace = Math.max(LOWEST_PACE, acceptedRate / ACCEPTED_SHARE);
            }
            wasInVain = inVain;
            shedNoneBefore = shed == 0;
        }

        synchronized String reason() {
            return "its server shed " + Math.round(100 * (1 - shareBefore)) + "% of them, so about " + Math.round(pace)
                    + " a second are sent";
        }

        synchronized void addIfHeld(String name, long now, List<PartReport> held) {
            if (pace > 0 && !isIdle(now)) {
                held.add(new PartReport(name, PartReport.HELD_BACK, reason(), since));
            }
        }

        synchronized boolean isIdle(long now) {
            return now > Nanos.plus(lastShed, 20 * PERIOD_NANOS) && now >= restsUntil;
        }
    }
}
