package dev.seawall.redis.internal;

import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The URL of one server, of some nodes of a cluster, or of the sentinels that know the primary. */
final class RedisUrl {
    private static final String HOST = "(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::[0-9]+)?";

    /** It is strict because Lettuce would take a part of a password for the host. */
    private static final Pattern URL =
            Pattern.compile("(?<scheme>rediss?)(?<sentinel>-sentinel)?://(?<login>(?:[^/?#@]*@)?)" + "(?<hosts>" + HOST
                    + "(?:," + HOST + ")*)(?<rest>(?:[/?][^@#]*)?)(?<primary>(?:#[\\w.-]+)?)");

    private static final Pattern PORT = Pattern.compile(":[0-9]+$");

    private final Matcher parts;
    private final Duration timeout;

    RedisUrl(String url, Duration timeout) {
        this.parts = URL.matcher(url.strip());
        this.timeout = timeout;
        if (!isReadable()) {
            throw new IllegalArgumentException(
                    "The URL is not of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][,HOST...][/DATABASE]"
                            + " or redis[s]-sentinel://[USER:PASSWORD@]HOST[:PORT][,HOST...][/DATABASE]#PRIMARY."
                            + " Percent-encode any special characters");
        }
    }

    private boolean isReadable() {
        try {
            return parts.matches()
                    && (namesSentinels()
                            ? primary(true).getSentinelMasterId() != null
                            : parts.group("primary").isEmpty() && !servers().isEmpty());
        } catch (RuntimeException unreadable) { // its text may hold the password
            return false;
        }
    }

    boolean namesSentinels() {
        return parts.group("sentinel") != null;
    }

    boolean hasLogin() {
        return !parts.group("login").isEmpty();
    }

    List<RedisURI> servers() {
        return hosts(parts.group("login"), parts.group("rest"), RedisURI.DEFAULT_REDIS_PORT);
    }

    /** The login is always the primary's, and may be the sentinels' too. */
    RedisURI primary(boolean logsInToSentinels) {
        RedisURI primary = RedisURI.create(parts.group("scheme") + "-sentinel://" + parts.group("login") + "host"
                + parts.group("rest") + parts.group("primary"));
        primary.setTimeout(timeout);
        primary.getSentinels().clear();
        primary.getSentinels()
                .addAll(hosts(logsInToSentinels ? parts.group("login") : "", "", RedisURI.DEFAULT_SENTINEL_PORT));
        primary.getSentinels().forEach(sentinel -> sentinel.setVerifyPeer(primary.getVerifyMode()));
        return primary;
    }

    private List<RedisURI> hosts(String login, String rest, int defaultPort) {
        return Stream.of(parts.group("hosts").split(",", -1))
                .map(host -> {
                    Matcher port = PORT.matcher(host);
                    // The name is set afterwards, since java.net.URI allows no underscore in it.
                    RedisURI uri = RedisURI.create(parts.group("scheme") + "://" + login + "host"
                            + (port.find() ? port.group() : ":" + defaultPort) + rest);
                    uri.setHost(port.replaceFirst(""));
                    uri.setTimeout(timeout);
                    return uri;
                })
                .toList();
    }

    /** Returns words for the log, with no password in them. */
    String describe() {
        List<RedisURI> hosts = namesSentinels() ? primary(false).getSentinels() : servers();
        return (namesSentinels() ? "Redis behind the sentinels at " : "Redis at ")
                + hosts.stream().map(uri -> uri.getHost() + ":" + uri.getPort()).collect(Collectors.joining(","));
    }
}
