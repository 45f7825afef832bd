package dev.seawall.internal.strategy;

import dev.seawall.internal.Logs;

/**
 * How one route or replica stands.
 *
 * @param state one of a few fixed words, fit to be a meter's tag
 * @param since on the guard's clock
 */
public record PartReport(String name, String state, String reason, long since) {
    public static final String SERVING = "serving";
    public static final String STANDBY = "standby";
    public static final String EJECTED = "ejected";
    public static final String TAKEN_OUT = "taken-out";
    public static final String OPEN = "open";
    public static final String HELD_BACK = "held-back";

    private static final int LONGEST_ROUTE = 160;

    /** Returns a route's name for people. That of a callback is its class, whose name is shortened here. */
    public static String nameOfRoute(String route) {
        int lambda = route.indexOf("$$Lambda");
        return Logs.oneLine(lambda < 0 ? route : "a callback in " + route.substring(0, lambda), LONGEST_ROUTE)
                .replace('\'', '?');
    }
}
