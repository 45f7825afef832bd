package dev.seawall;

import static java.util.Objects.requireNonNull;

import dev.seawall.internal.replica.ReplicaSource;
import java.net.URI;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The addresses at which a dependency runs. A guard gives each attempt one of them, and keeps calls away from one that fails,
 * hangs or is slow. A guarded HTTP client sends the request there by itself, and other work asks {@link Guard#replica()}.
 *
 * <p>An address is a scheme, a host and a port, such as {@code http://10.0.0.1:8080}. Each method throws {@link
 * IllegalArgumentException} for any other, and for an empty list. This class is immutable.
 *
 * <p>A list may have 10,000. DNS and a supplier are asked every 5 s while there are calls, and the JVM may cache DNS
 * for longer. What is known of a replica outlasts a change of the list.
 *
 * <p>The guard draws two replicas and takes the better: the one with fewer calls in flight, unless it has been failing
 * or is over three times as slow. A new or returning replica reaches its full share over 5 s. An ejected replica gets a
 * call now and then. One that refuses connections gets it every second, and any other after 3, 9, 27 and then every 30
 * s.
 */
public final class Replicas {
    final ReplicaSource source;

    private Replicas(ReplicaSource source) {
        if (source.standby().stream().anyMatch(source.fixed()::contains)) {
            throw new IllegalArgumentException("An address is both a replica and a standby; keep one");
        }
        URI url = source.url();
        if (url != null
                && url.getScheme().equals("https")
                && Stream.concat(source.fixed().stream(), source.standby().stream())
                        .anyMatch(address -> address.getScheme().equals("http"))) {
            throw new IllegalArgumentException(
                    "A replica would get the requests for " + url + " without TLS; give it https, or the url http");
        }
        this.source = source;
    }

    /** Returns a fixed list. */
    public static Replicas of(String... addresses) {
        return new Replicas(new ReplicaSource(parse(addresses), null, null, List.of()));
    }

    /** Returns every address of the url's host, looked up every 5 s while there are calls. Other hosts are left alone. */
    public static Replicas dns(String url) {
        return new Replicas(new ReplicaSource(List.of(), null, ReplicaSource.originOf(url), List.of()));
    }

    /**
     * Returns the list that the supplier gives. The first call asks it, and then another thread does every 5 s while there are
     * calls. If it throws or gives an empty list, the last list is kept.
     */
    public static Replicas from(Supplier<? extends Collection<URI>> supplier) {
        return new Replicas(new ReplicaSource(List.of(), requireNonNull(supplier, "supplier"), null, List.of()));
    }

    /** Returns these replicas, with addresses that get calls only while they cannot serve. */
    public Replicas withStandby(String... addresses) {
        return new Replicas(new ReplicaSource(source.fixed(), source.supplier(), source.url(), parse(addresses)));
    }

    /** Returns these replicas for the HTTP requests to this url's host and port only. Otherwise every request goes to them. */
    public Replicas forUrl(String url) {
        return new Replicas(
                new ReplicaSource(source.fixed(), source.supplier(), ReplicaSource.originOf(url), source.standby()));
    }

    private static List<URI> parse(String... addresses) {
        return ReplicaSource.checked(
                Stream.of(addresses).map(ReplicaSource::parse).toList());
    }

    @Override
    public String toString() {
        return source.toString();
    }
}
