package dev.seawall.spi.http;

import dev.seawall.internal.Urls;
import dev.seawall.internal.replica.ReplicaSource;
import dev.seawall.internal.replica.ReplicaUse;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownServiceException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where one attempt of a request goes.
 *
 * @param host what the server expects in {@code Host} and in TLS, if the url has an IP address in that name's place
 */
record ReplicaAddress(URI url, @Nullable String host) {
    private static final Pattern IP_ADDRESS = Pattern.compile("([0-9.]+|\\[.*]):[0-9]+");

    /** Returns null if the request is not for the replicas. */
    static @Nullable ReplicaAddress choose(
            HttpGuard guard, ReplicaUse use, ReplicaSource source, URI asked, boolean keepsNameInTls)
            throws IOException {
        URI only = source.url();
        if (only != null && !Urls.hostAndPort(only).equals(Urls.hostAndPort(asked))) {
            use.decline();
            return null;
        }
        boolean secure = "https".equalsIgnoreCase(asked.getScheme());
        boolean byName = secure && source.usesDns() && !keepsNameInTls;
        if (byName) {
            guard.sayOnce(
                    "takes its replicas from DNS, but this client cannot check a server's name in TLS while it calls an IP address."
                            + " So its requests go to the name, and are not spread. Use Apache's client or OkHttp 5.5, or list the replicas by name.");
        }
        URI replica;
        try {
            replica = use.fromSource(byName);
        } catch (IllegalStateException none) {
            throw new ConnectException(none.getMessage());
        }
        if (!replica.getScheme().equals("https")
                && (secure || !replica.getScheme().equals("http"))) {
            throw new UnknownServiceException(
                    "The replica " + replica + " of '" + guard.guard().name() + "' cannot take a request for "
                            + asked.getScheme() + "; give it that scheme");
        }
        String authority = String.valueOf(asked.getRawAuthority());
        boolean hidesName =
                replica.getScheme().equalsIgnoreCase(asked.getScheme()) && isIpAddress(replica) && !isIpAddress(asked);
        return new ReplicaAddress(
                URI.create(replica
                        + Objects.requireNonNullElse(asked.getRawPath(), "")
                        + (asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery())),
                hidesName ? authority.substring(authority.lastIndexOf('@') + 1) : null);
    }

    private static boolean isIpAddress(URI address) {
        return IP_ADDRESS.matcher(Urls.hostAndPort(address)).matches();
    }
}
