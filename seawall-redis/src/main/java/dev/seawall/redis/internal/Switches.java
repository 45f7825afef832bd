package dev.seawall.redis.internal;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.config.internal.SharedState;
import dev.seawall.internal.Logs;
import dev.seawall.internal.access.CoreAccess;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The operator's switches as last read, and the guards that obey them. */
final class Switches {
    private static final System.Logger LOG = Logs.named("dev.seawall");
    private static final List<String> VALUES =
            List.of(SharedState.OFF, SharedState.FORCED_OPEN, SharedState.FORCED_CLOSED);

    /** A guard, and what was last done to it. A reload can give it another breaker. */
    private static final class Follower {
        final Guard guard;
        String applied = "";
        Optional<CircuitBreaker> appliedTo = Optional.empty();

        Follower(Guard guard) {
            this.guard = guard;
        }
    }

    private final KeyNames keys;
    private final RedisConnection link;
    private final List<Follower> followers = new ArrayList<>();
    private final Object reading = new Object();
    private volatile Map<String, String> values = Map.of();
    /** As Redis has them, removals included. Each read offers them, so that a Redis which has lost one gets it back. */
    private List<String> namesTimesAndValues = List.of();

    Switches(KeyNames keys, RedisConnection link) {
        this.keys = keys;
        this.link = link;
    }

    Optional<String> of(String name) {
        return Optional.ofNullable(values.get(name)).filter(VALUES::contains);
    }

    synchronized void follow(Guard guard) {
        Follower follower = new Follower(guard);
        followers.add(follower);
        apply(follower);
    }

    void read() throws IOException, InterruptedException {
        merge("", "");
    }

    /** Sets a switch, or with null removes it. */
    void set(String name, @Nullable String value) throws IOException, InterruptedException {
        merge(name, value == null ? "" : value);
    }

    /** One at a time, so that an older answer cannot follow a newer one. */
    private void merge(String name, String value) throws IOException, InterruptedException {
        synchronized (reading) {
            List<String> arguments = new ArrayList<>(List.of(name, value));
            arguments.addAll(namesTimesAndValues);
            List<String> reply = link.call(Script.SWITCHES, List.of(keys.switches()), arguments).stream()
                    .map(String::valueOf)
                    .toList();
            namesTimesAndValues = reply.subList(1, reply.size());
            Map<String, String> read = new HashMap<>();
            for (int i = 1; i < reply.size(); i += 3) {
                if (!reply.get(i + 2).isEmpty()) {
                    read.put(reply.get(i), asTyped(reply.get(i + 2)));
                }
            }
            adopt(read);
            if (!reply.get(0).isEmpty()) { // such as a primary that has become a replica
                throw new IOException(reply.get(0));
            }
        }
    }

    private synchronized void adopt(Map<String, String> read) {
        read.forEach((name, value) -> {
            boolean isKnown = followers.isEmpty()
                    || followers.stream().anyMatch(each -> each.guard.name().equals(name));
            if (!value.equals(values.get(name)) && !(isKnown && VALUES.contains(value))) {
                LOG.log(
                        Level.WARNING,
                        "The switch " + Logs.quote(name) + " in " + keys.switches() + " does nothing here: "
                                + (isKnown
                                        ? Logs.quote(value) + " is none of " + String.join(", ", VALUES)
                                        : "no guard has that name"));
            }
        });
        values = read;
        followers.forEach(this::apply);
    }

    private void apply(Follower follower) {
        Guard guard = follower.guard;
        String value = of(guard.name()).orElse("");
        Optional<CircuitBreaker> breaker = guard.breaker();
        if (value.equals(follower.applied) && (value.isEmpty() || breaker.equals(follower.appliedTo))) {
            return;
        }
        CoreAccess.get().switchOff(guard, value.equals(SharedState.OFF));
        if (value.equals(SharedState.FORCED_OPEN)) {
            breaker.ifPresent(each -> CoreAccess.get().force(each, CircuitBreaker.State.OPEN));
        } else if (value.equals(SharedState.FORCED_CLOSED)) {
            breaker.ifPresent(each -> CoreAccess.get().force(each, CircuitBreaker.State.CLOSED));
        } else if (isForced(follower.applied)) {
            breaker.ifPresent(each -> CoreAccess.get().force(each, null));
        }
        follower.applied = value;
        follower.appliedTo = breaker;
        LOG.log(
                Level.WARNING,
                "The switch of '" + guard.name() + "' for all instances is " + (value.isEmpty() ? "removed" : value)
                        + (isForced(value) && breaker.isEmpty()
                                ? ", which does nothing, since it has no breaker"
                                : ""));
    }

    private static boolean isForced(String value) {
        return value.equals(SharedState.FORCED_OPEN) || value.equals(SharedState.FORCED_CLOSED);
    }

    /** Operators set these by hand, and know the actuator's words. */
    private static String asTyped(String value) {
        return value.strip().toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-").replace("force-", "forced-");
    }
}
