package dev.seawall.internal.route;

import dev.seawall.TimeSource;
import dev.seawall.internal.Urls;
import java.net.URI;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Names the routes of the requests that a client sends. It takes no memory until it is first asked. */
public final class RequestRoutes {
    private volatile @Nullable RouteGuesser guesser;

    /** The host is part of it, since one guard may serve many. */
    public String nameOf(String method, URI target) {
        RouteGuesser made = guesser;
        if (made == null) {
            made = new RouteGuesser(TimeSource.system());
            guesser = made;
        }
        String[] path = Arrays.stream(
                        Objects.requireNonNullElse(target.getRawPath(), "").split("/"))
                .filter(segment -> !segment.isEmpty())
                .toArray(String[]::new);
        return made.guess(method, path) + " at " + Urls.hostAndPort(target);
    }
}
