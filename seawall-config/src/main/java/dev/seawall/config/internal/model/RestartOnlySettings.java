package dev.seawall.config.internal.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds the changes that a running service cannot take. */
public final class RestartOnlySettings {
    private static final List<Key<?>> ROUTE_KEYS = List.of(Keys.PRIORITY, Keys.DEADLINE, Keys.EXEMPT);

    private RestartOnlySettings() {}

    /** The names of the settings that differ from those at the start, and are read only then. */
    public static List<String> neededFor(Service started, Service next) {
        List<String> changed = new ArrayList<>();
        for (Key<?> key : Keys.SERVICE.keys()) {
            if (key != Keys.EXTENDS && differs(key, started.values(), next.values())) {
                changed.add(key.path());
            }
        }
        if (!routes(started).equals(routes(next))) {
            changed.add("routes");
        }
        if (!listeners(started).equals(listeners(next))) {
            changed.add("listeners");
        }
        next.dependencies().forEach((name, after) -> {
            Dependency before = started.dependencies().get(name);
            for (Key<?> key : Keys.DEPENDENCY.keys()) {
                if (isReadOnce(key)
                        && differs(key, before == null ? started.defaults() : before.values(), after.values())) {
                    changed.add(name + "." + key);
                }
            }
        });
        return changed;
    }

    /** Whether a dependency's key keeps the value that it had at the start. */
    public static boolean isReadOnce(Key<?> key) {
        return key == Keys.URL
                || key == Keys.DATA_SOURCE
                || key == Keys.CACHE_MANAGER
                || key == Keys.BEAN
                || key.path().startsWith("http.");
    }

    private static boolean differs(Key<?> key, Values before, Values after) {
        return !before.find(key).equals(after.find(key));
    }

    private static List<List<Object>> routes(Service service) {
        return service.routes().stream()
                .map(route -> List.<Object>of(
                        route.name(),
                        ROUTE_KEYS.stream().map(key -> route.values().find(key)).toList()))
                .toList();
    }

    private static Map<String, Object> listeners(Service service) {
        Map<String, Object> all = new HashMap<>();
        service.listeners()
                .forEach((id, values) -> all.put(
                        id, Keys.LISTENER.keys().stream().map(values::find).toList()));
        return all;
    }
}
