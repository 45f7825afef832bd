package dev.seawall.internal.replica;

import dev.seawall.internal.Logs;
import dev.seawall.internal.Urls;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where the replicas come from: the {@code fixed} list if it is not empty, or else the supplier, or else DNS for the url.
 *
 * @param url what the code calls, if that is known
 */
public record ReplicaSource(
        List<URI> fixed,
        @Nullable Supplier<? extends Collection<URI>> supplier,
        @Nullable URI url,
        List<URI> standby) {
    public static final int MOST_REPLICAS = 10_000;

    private static final Pattern HOST_AND_PORT =
            Pattern.compile("([\\w.-]+|\\[[0-9a-f:.]+(%[\\w.]+)?])(:([0-9]{1,5}))?");

    public boolean usesDns() {
        return fixed.isEmpty() && supplier == null;
    }

    /** Returns the replicas as they are now. It may block, and throws if there are none or one is malformed. */
    List<URI> load() throws UnknownHostException, URISyntaxException {
        if (supplier != null) {
            return checked(supplier.get());
        }
        if (url == null || !fixed.isEmpty()) {
            return fixed;
        }
        List<URI> found = new ArrayList<>();
        String hostAndPort = Urls.hostAndPort(url);
        int colon = hostAndPort.lastIndexOf(':');
        int port = url.getRawAuthority().endsWith(hostAndPort.substring(colon))
                ? Integer.parseInt(hostAndPort.substring(colon + 1))
                : -1;
        for (InetAddress address : InetAddress.getAllByName(hostAndPort.substring(0, colon))) {
            found.add(new URI(url.getScheme(), null, address.getHostAddress(), port, null, null, null));
        }
        found.sort(null); // a name server may rotate them
        return checked(found);
    }

    /** Returns the addresses in one spelling, or throws {@link IllegalArgumentException} with the mend. */
    public static List<URI> checked(@Nullable Collection<URI> addresses) {
        if (addresses == null || addresses.isEmpty()) {
            throw new IllegalArgumentException("The list of replicas is empty; give at least one address");
        }
        if (addresses.size() > MOST_REPLICAS) {
            throw new IllegalArgumentException(
                    "The list has " + addresses.size() + " replicas, and may have " + MOST_REPLICAS);
        }
        return addresses.stream()
                .map(address -> parse(String.valueOf(address)))
                .distinct()
                .toList();
    }

    public static URI parse(String text) {
        String[] parts =
                text.strip().toLowerCase(Locale.ROOT).replaceFirst("/$", "").split("://", 2);
        var address = HOST_AND_PORT.matcher(parts[parts.length - 1]);
        if (parts.length < 2
                || !parts[0].matches("[a-z][a-z0-9+.-]*")
                || !address.matches()
                || (address.group(4) != null && !isPort(Integer.parseInt(address.group(4))))) {
            throw new IllegalArgumentException(
                    Logs.quote(text.replaceFirst("[^/]*@", "...@").replaceFirst("\\?.*", "?..."))
                            + " is no replica's address; give a scheme, a host and a port, and no path or password, as in http://10.0.0.1:8080");
        }
        return URI.create(parts[0] + "://" + parts[1]);
    }

    /** Returns the scheme, the host and the port of any URL. */
    public static URI originOf(String url) {
        return parse(url.strip().replaceFirst("(?s)^([^/]*//)(?:[^/?#]*@)?([^/?#]*).*", "$1$2"));
    }

    private static boolean isPort(int number) {
        return number > 0 && number <= 65_535;
    }

    @Override
    public String toString() {
        return (usesDns() ? "from DNS" : supplier != null ? "from a supplier" : fixed.toString())
                + (standby.isEmpty() ? "" : ", standby " + standby);
    }
}
