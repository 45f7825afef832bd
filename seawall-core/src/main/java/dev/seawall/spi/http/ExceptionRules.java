package dev.seawall.spi.http;

import dev.seawall.internal.Causes;
import dev.seawall.spi.Verdict;
import java.io.FileNotFoundException;
import java.net.HttpRetryException;
import java.net.MalformedURLException;
import java.net.URISyntaxException;
import java.net.UnknownServiceException;
import java.nio.file.FileSystemException;
import java.util.List;

/** Tells a failure of the server or the network from an exception that no repeat can mend. */
final class ExceptionRules {
    /** A wrong URL, a local file that cannot be used, or a challenge that a streamed request cannot answer. */
    private static final List<Class<? extends Exception>> TYPES = List.of(
            MalformedURLException.class,
            URISyntaxException.class,
            UnknownServiceException.class,
            FileNotFoundException.class,
            FileSystemException.class,
            HttpRetryException.class);

    /** How the clients give up on a redirect or a challenge. They have no types for that, only these words. */
    private static final List<String> MESSAGES = List.of(
            "Server redirected too many", // HttpURLConnection, for a wrong password too
            "too many authentication attempts", // the JDK's client
            "No credentials provided",
            "WWW-Authenticate header missing",
            "Invalid redirection",
            "Too many follow-up requests", // OkHttp
            "Too many tunnel connections",
            "Failed to authenticate with proxy",
            "Maximum redirects", // Apache's client
            "Circular redirect",
            "Redirect URI does not specify");

    private ExceptionRules() {}

    static Verdict judge(Exception thrown) {
        boolean callersMistake = thrown instanceof IllegalArgumentException || thrown instanceof SecurityException;
        String message = String.valueOf(thrown.getMessage());
        return callersMistake
                        || MESSAGES.stream().anyMatch(message::contains)
                        || TYPES.stream().anyMatch(type -> Causes.find(thrown, type) != null)
                ? Verdict.ANSWER
                : Verdict.FAILURE.asOutage();
    }
}
