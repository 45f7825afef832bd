package dev.seawall.config.internal;

import dev.seawall.Guard;
import dev.seawall.RateLimit;
import dev.seawall.Retry;
import dev.seawall.config.internal.check.Checks;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.Stages;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A guard for each of a service's dependencies, which keeps its identity and state as the settings change. */
public final class LiveGuards {
    private record State(Service service, Map<String, Guard> guards) {}

    private final BiConsumer<String, Guard.Builder> customizer;
    private final @Nullable SharedState shared;
    private final ClassLoader classes = ConfigFiles.classLoader();
    private static final Origin OPERATOR = new Origin("an operator", 0);
    private static final int MOST_UNDECLARED = 1000;
    /** Names that were asked for and have only the defaults. */
    private final Set<String> undeclared = new LinkedHashSet<>();
    /** What an operator has switched on or off, which outlasts any change of the settings. */
    private final Map<String, Boolean> switched = new HashMap<>();

    /** The timeouts that an operator has set. Each lasts until the settings change that same timeout. */
    private Map<String, Duration> timeouts = Map.of();
    /** The settings without those timeouts. */
    private Service declared;

    private final List<Consumer<Guard>> observers = new ArrayList<>();
    private volatile State state;

    /** The customizer is given each dependency's name and builder, on every change. */
    public LiveGuards(Service service, BiConsumer<String, Guard.Builder> customizer, @Nullable SharedState shared)
            throws UnusableInput {
        this.shared = shared;
        this.customizer = customizer;
        this.declared = service;
        this.state = apply(service, Map.of());
        if (shared != null) {
            forEachGuard(shared::follow);
        }
    }

    public Optional<SharedState> sharedState() {
        return Optional.ofNullable(shared);
    }

    public Service service() {
        return state.service();
    }

    public Guard guard(String name) throws UnusableInput {
        State now = state;
        Guard guard = now.guards().get(name);
        if (guard == null) {
            throw new UnusableInput(now.service().where().file() + ": no dependency is named '" + name + "'"
                    + Spelling.suggestion(name, now.guards().keySet()));
        }
        return guard;
    }

    /** Changes every guard or, if it throws, none. */
    public synchronized void update(Service next) throws UnusableInput {
        Map<String, Duration> kept = new HashMap<>(timeouts);
        kept.keySet().removeIf(name -> !timeoutOf(name, next).equals(timeoutOf(name, declared)));
        update(next, kept);
    }

    private Optional<Duration> timeoutOf(String name, Service service) {
        Dependency dependency = service.dependencies().get(name);
        return (dependency == null ? service.defaults() : dependency.values()).find(Keys.TIMEOUT);
    }

    /** Sets a timeout in place of the declared one, or with null takes that back. It must pass the checks, as a declared one must. */
    public synchronized void setTimeout(String name, @Nullable Duration timeout) throws UnusableInput {
        guard(name);
        Map<String, Duration> next = new HashMap<>(timeouts);
        next.compute(name, (same, before) -> timeout);
        update(declared, next);
    }

    private void update(Service next, Map<String, Duration> byOperator) throws UnusableInput {
        Map<String, Guard> before = state.guards();
        state = apply(next.withUndeclared(undeclared).with(Keys.TIMEOUT, byOperator, OPERATOR), before);
        declared = next;
        timeouts = byOperator;
        state.guards().forEach((name, guard) -> {
            if (!before.containsKey(name)) {
                observers.forEach(observer -> observer.accept(guard));
            }
        });
    }

    /** Makes a dependency of this name from the defaults, if there is none. Returns false if they have no timeout, or there are too many. */
    public synchronized boolean declareWithDefaults(String name) throws UnusableInput {
        if (state.guards().containsKey(name)) {
            return true;
        }
        if (!service().defaults().has(Keys.TIMEOUT) || undeclared.size() == MOST_UNDECLARED) {
            return false;
        }
        Service more = service().withUndeclared(List.of(name));
        Guard guard = builderOf(more, name).build();
        Map<String, Guard> guards = new LinkedHashMap<>(state.guards());
        guards.put(name, guard);
        undeclared.add(name);
        state = new State(more, guards);
        observers.forEach(observer -> observer.accept(guard));
        return true;
    }

    /** Gives the observer each guard that there is, and later each new one. */
    public synchronized void forEachGuard(Consumer<Guard> observer) {
        observers.add(observer);
        state.guards().values().forEach(observer);
    }

    /** Switches a guard off, or back to its own kill switch. If that is off too, it is overruled. */
    public synchronized void setEnabled(String name, boolean enabled) throws UnusableInput {
        Guard guard = guard(name);
        if (enabled) {
            switched.remove(name);
            guard.reconfigure(builderOf(service(), name));
        }
        boolean offForAll = sharedState().flatMap(fleet -> fleet.switchOf(name)).equals(Optional.of(SharedState.OFF));
        if (!enabled || (!guard.isEnabled() && !offForAll)) {
            switched.put(name, enabled);
            guard.reconfigure(builderOf(service(), name));
        }
    }

    private Guard.Builder builderOf(Service service, String name) throws UnusableInput {
        Problems problems = new Problems();
        Guard.Builder builder =
                builder(Objects.requireNonNull(service.dependencies().get(name)), problems);
        problems.throwIfAny();
        return builder;
    }

    private State apply(Service service, Map<String, Guard> inUse) throws UnusableInput {
        Problems problems = new Problems();
        Checks.run(List.of(service)).stream()
                .filter(violation ->
                        violation.rule().stopsLoading() && violation.waiver().isEmpty())
                .forEach(violation ->
                        problems.add(violation.where(), "[" + violation.rule().id() + "] " + violation.message()));
        inUse.keySet().stream()
                .filter(name -> !service.dependencies().containsKey(name))
                .forEach(name -> problems.add(
                        service.where(),
                        "'" + name + "' is gone, but may be in use; set 'enabled: false', or restart to remove it"));
        problems.throwIfAny();

        Map<String, Guard> guards = new LinkedHashMap<>();
        Map<String, Guard.Builder> builders = new HashMap<>();
        for (Dependency dependency : service.dependencies().values()) {
            try {
                Guard.Builder builder = builder(dependency, problems);
                guards.put(dependency.name(), builder.build()); // proves the settings before any guard is touched
                builders.put(dependency.name(), builder);
            } catch (IllegalArgumentException | IllegalStateException e) {
                problems.add(dependency.where(), String.valueOf(e.getMessage()));
            }
        }
        problems.throwIfAny();
        inUse.forEach((name, guard) -> guard.reconfigure(Objects.requireNonNull(builders.get(name))));
        guards.putAll(inUse);
        return new State(service, guards);
    }

    private Guard.Builder builder(Dependency dependency, Problems problems) {
        Values values = dependency.values();
        Guard.Builder guard = Guard.builder(dependency.name()).idempotent(dependency.isIdempotent());
        values.find(Keys.TIMEOUT).ifPresentOrElse(guard::timeout, guard::withoutTimeout);
        values.find(Keys.ATTEMPT_TIMEOUT).ifPresent(guard::attemptTimeout);
        values.find(Keys.BACKGROUND_TIMEOUT).ifPresent(guard::backgroundTimeout);
        values.find(Keys.ABANDON_GRACE).ifPresent(guard::abandonGrace);
        if (values.isOn(Keys.BULKHEAD)) {
            guard.bulkhead(Stages.bulkhead(values));
        }
        if (dependency.hedges()) {
            guard.hedge(Stages.hedge(values));
        } else if (values.isOn(Keys.RETRY)) {
            Retry retry = Stages.retry(values);
            for (Class<? extends Exception> type : exceptions(dependency, Keys.ONLY_ON, problems)) {
                retry = retry.onlyOn(type);
            }
            for (Class<? extends Exception> type : exceptions(dependency, Keys.NEVER_ON, problems)) {
                retry = retry.neverOn(type);
            }
            guard.retry(retry);
        }
        if (values.isOn(Keys.RATE_LIMIT)) {
            guard.rateLimit(rateLimit(dependency, problems));
        }
        if (values.isOn(Keys.BREAKER)) {
            guard.breaker(Stages.breaker(values));
        }
        if (!values.find(Keys.INTERRUPT).orElse(true)) {
            guard.withoutInterrupts();
        }
        if (values.isOn(Keys.PER_KEY)) {
            guard.perKey(Stages.perKey(values));
        }
        exceptions(dependency, Keys.IGNORE, problems).forEach(guard::ignore);
        exceptions(dependency, Keys.FALL_BACK_ON, problems).forEach(guard::fallBackOn);
        if (values.find(Keys.FALL_BACK_ON).orElse(List.of()).contains(Keys.ANSWERS)) {
            guard.fallBackOnAnswers();
        }
        Stages.replicas(values).ifPresent(guard::replicas);
        Stages.unresolved(values)
                .ifPresent(key -> problems.add(
                        dependency.placeOf(key), key + ": its variable is not set; set it, or write ${NAME:default}"));
        customizer.accept(dependency.name(), guard);
        if (!values.isOn(Keys.ENABLED)) {
            guard.enabledWhen(() -> false); // late, so that it beats a kill switch set in code
        }
        Boolean byOperator = switched.get(dependency.name());
        if (byOperator != null) {
            guard.enabledWhen(() -> byOperator);
        }
        return guard;
    }

    private RateLimit rateLimit(Dependency dependency, Problems problems) {
        if (Stages.sharesRateLimit(dependency.values())) {
            SharedState fleet = shared;
            if (fleet != null) {
                return Stages.rateLimit(
                        dependency.values(), (calls, period) -> fleet.rateLimit(dependency.name(), calls, period));
            }
            problems.add(
                    dependency.placeOf(Keys.RATE_SHARED),
                    "a shared rate limit needs a restart, since there was no shared-state at the start");
        }
        return Stages.rateLimit(dependency.values());
    }

    private List<Class<? extends Exception>> exceptions(
            Dependency dependency, Key<List<String>> key, Problems problems) {
        List<Class<? extends Exception>> types = new ArrayList<>();
        for (String name : dependency.values().find(key).orElse(List.of())) {
            if (key == Keys.FALL_BACK_ON && name.equals(Keys.ANSWERS)) {
                continue;
            }
            try {
                types.add(Class.forName(name, false, classes).asSubclass(Exception.class));
            } catch (ClassNotFoundException | ClassCastException | LinkageError e) {
                problems.add(
                        dependency.placeOf(key),
                        key + ": '" + name + "' is no exception on the class path; give its name with its package");
            }
        }
        return types;
    }
}
