package dev.seawall.spring.auto.http;

import dev.seawall.Guard;
import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.Urls;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.spring.auto.common.Dependencies;
import java.io.IOException;
import java.net.URI;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Matches a request to the dependency with the longest {@code url} that it starts with, and reports those with none. */
public final class HttpDependencies {
    private final Dependencies dependencies;
    private final TreeMap<String, String> namesByBase = new TreeMap<>(Comparator.<String>reverseOrder());

    public HttpDependencies(Dependencies dependencies) {
        this.dependencies = dependencies;
        dependencies.started.dependencies().forEach((name, dependency) -> {
            String twin = dependency.values().has(Keys.URL)
                    ? namesByBase.put(normal(dependencies.config.url(name)), name)
                    : null;
            if (twin != null) {
                throw new ConfigException(dependency.placeOf(Keys.URL) + ": '" + name + "' has the url of '" + twin
                        + "', so a request would match both; give one of them a path");
            }
        });
    }

    /**
     * Returns the guard of a request, or null once it has been reported as having none.
     *
     * @param isByName whether the host may be a service's name, which a load balancer replaces
     * @throws IOException if it has none, and the settings refuse that
     */
    @Nullable
    public HttpGuard guardFor(URI uri, boolean isByName) throws IOException {
        return guardOrReport(nameFor(uri, isByName), uri);
    }

    private @Nullable String nameFor(URI uri, boolean isByName) {
        String name = match(uri);
        if (name == null && isByName && uri.getHost() != null) {
            String named = dependencies.named(uri.getHost());
            name = named == null || dependencies.valuesAtTheStart(named).has(Keys.URL) ? null : named;
        }
        return name;
    }

    /** Returns the guard that a request with a service's name in it will get, and reports nothing. */
    @Nullable
    Guard guardOfBalanced(URI named) {
        String name = nameFor(named, true);
        return name == null ? null : dependencies.guard(name);
    }

    @Nullable
    HttpGuard guardOfDeclaredUrl(URI uri) {
        String name = match(uri);
        return name == null ? null : dependencies.http(name);
    }

    boolean hasAnyUrl() {
        return !namesByBase.isEmpty();
    }

    boolean hasAny() {
        return !dependencies.guards.service().dependencies().isEmpty();
    }

    /** The same for a client that has a name of its own, which counts before its URL. */
    @Nullable
    public HttpGuard guardFor(String client, URI uri) throws IOException {
        return guardOrReport(nameFor(client, uri), uri);
    }

    @Nullable
    public String nameFor(String client, URI uri) {
        String name = dependencies.named(client);
        name = name == null ? match(uri) : name;
        return name == null ? dependencies.namedOrDefault(client) : name;
    }

    boolean retriesCallsTo(String service) {
        String name = dependencies.named(service);
        name = name == null ? match(Urls.parse("http://" + service)) : name;
        Dependency dependency = name == null
                ? null
                : dependencies.guards.service().dependencies().get(name);
        return dependency != null && (dependency.attempts() > 1 || dependency.hedges());
    }

    private @Nullable HttpGuard guardOrReport(@Nullable String name, URI uri) throws IOException {
        if (name != null) {
            return dependencies.http(name);
        }
        Optional<String> refusal = dependencies.reportUnguarded("A call to " + origin(uri)
                + " matches no url under seawall.dependencies, so Seawall gives it no timeout");
        if (refusal.isPresent()) {
            throw new IOException(refusal.get());
        }
        return null;
    }

    private @Nullable String match(URI uri) {
        String target = normal(uri);
        // In reverse order, a longer base comes before any that it starts with.
        return namesByBase.entrySet().stream()
                .filter(base -> target.startsWith(base.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    /** It ends with a slash, so that only whole segments match. */
    private static String normal(URI uri) {
        String path = Objects.requireNonNullElse(uri.getRawPath(), "");
        return origin(uri) + path + (path.endsWith("/") ? "" : "/");
    }

    private static String origin(URI uri) {
        return (uri.getScheme() + "://" + Urls.hostAndPort(uri)).toLowerCase(Locale.ROOT);
    }
}
