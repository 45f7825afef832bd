package dev.seawall.config.internal.model;

import dev.seawall.config.internal.tree.Origin;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One service's settings, with every layer applied. The maps keep the order of the file. */
public record Service(
        Origin where,
        Values values,
        Values defaults,
        Map<String, Dependency> dependencies,
        List<RouteSettings> routes,
        Map<String, Values> pools,
        Map<String, Values> listeners) {
    /** Returns a copy in which those of these names that it lacks are dependencies with nothing but the defaults. */
    public Service withUndeclared(Collection<String> names) {
        Map<String, Dependency> all = new LinkedHashMap<>(dependencies);
        names.forEach(name -> all.computeIfAbsent(name, same -> Dependency.of(name, where, new Values(), defaults)));
        return new Service(where, values, defaults, all, routes, pools, listeners);
    }

    /** Returns a copy in which the named dependencies have these values for a key. */
    public <T> Service with(Key<T> key, Map<String, T> byDependency, Origin origin) {
        Map<String, Dependency> all = new LinkedHashMap<>(dependencies);
        byDependency.forEach((name, value) -> all.computeIfPresent(name, (same, old) -> old.with(key, value, origin)));
        return new Service(where, values, defaults, all, routes, pools, listeners);
    }

    /** The name that it gives itself, or else its file's. */
    public String name() {
        return values.find(Keys.SERVICE_NAME).orElse(where.file());
    }
}
