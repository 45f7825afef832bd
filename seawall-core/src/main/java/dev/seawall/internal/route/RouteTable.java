package dev.seawall.internal.route;

import dev.seawall.TimeSource;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;

/** The declared routes, each with its settings. The first that matches a request applies. */
public final class RouteTable<T> {
    /** A pattern, and the settings of the requests that match it. */
    public record Route<T>(RoutePattern pattern, T settings) {
        /** Throws {@link IllegalArgumentException} if one of these matches every request that this route does. */
        public void requireReachableAfter(List<Route<T>> routes) {
            for (Route<T> earlier : routes) {
                if (earlier.pattern.covers(pattern)) {
                    throw new IllegalArgumentException("The route '" + pattern + "' can never apply, because '"
                            + earlier.pattern + "' comes first and covers it; put the narrower route first");
                }
            }
        }
    }

    private final List<Route<T>> routes;
    private final Route<T> unlisted;
    /** One for each route that needs it, so that a flood of paths elsewhere does not make its pages share a name. */
    private final IdentityHashMap<Route<T>, RouteGuesser> guessers = new IdentityHashMap<>();

    public RouteTable(List<Route<T>> routes, T settingsOfUnlisted) {
        this.routes = List.copyOf(routes);
        this.unlisted = new Route<>(new RoutePattern("/**"), settingsOfUnlisted);
        Stream.concat(routes.stream(), Stream.of(unlisted))
                .filter(route -> route.pattern().coversAllBelow())
                .forEach(route -> guessers.put(route, new RouteGuesser(TimeSource.system())));
    }

    public Route<T> find(String method, String[] path) {
        for (Route<T> route : routes) {
            if (route.pattern().matches(method, path)) {
                return route;
            }
        }
        return unlisted;
    }

    /** Returns a name with no ids in it. A route that covers all below it may be many pages, so there the name is guessed. */
    public String nameOf(Route<T> route, String method, String[] path) {
        RouteGuesser guesser = guessers.get(route);
        return guesser == null ? route.pattern().toString() : guesser.guess(method, path);
    }
}
