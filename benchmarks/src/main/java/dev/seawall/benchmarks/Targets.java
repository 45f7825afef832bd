package dev.seawall.benchmarks;

import java.util.List;
import java.util.Locale;

/** Prints measured figures beside their targets, and remembers a miss for the exit code. */
public final class Targets {
    private boolean missed;

    public void atLeast(String what, double measured, double target) {
        print(what, measured, "at least", target, measured >= target);
    }

    public void atLeast(String what, Comparison measured, double target) {
        atLeast(what, measured.ratio(), target);
        System.out.println("    " + measured);
    }

    public void atMost(String what, double measured, double target) {
        print(what, measured, "at most", target, measured <= target);
    }

    private void print(String what, double measured, String bound, double target, boolean met) {
        missed |= !met;
        System.out.printf(
                Locale.ROOT, "%-72s %8.2f  (%s %.2f)%s%n", what, measured, bound, target, met ? "" : "  MISSED");
    }

    /** Returns the parts that the arguments name, or all if there are none. Exits with 2 if one is unknown. */
    public static List<String> parts(String[] arguments, String... all) {
        if (!List.of(all).containsAll(List.of(arguments))) {
            System.err.println("The parts are " + String.join(", ", all));
            System.exit(2);
        }
        return List.of(arguments.length == 0 ? all : arguments);
    }

    public void exit() {
        System.exit(missed ? 1 : 0);
    }
}
