package dev.seawall.http.internal;

import dev.seawall.internal.Causes;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;

/** Reads what an exception of the JDK's {@code HttpClient} says about its request. */
public final class JdkFailures {
    private JdkFailures() {}

    public static boolean provesNeverSent(HttpClient client, Throwable failure) {
        // With redirects, the connection that failed may be the second, after the first server has done the work.
        return (failure instanceof ConnectException || failure instanceof HttpConnectTimeoutException)
                && client.followRedirects() == HttpClient.Redirect.NEVER;
    }

    /**
     * The JDK reports the network's failures as IOExceptions, so an unchecked one is from an authenticator, a body handler or
     * the like. Its blocking send puts that inside a plain IOException, or in later versions inside two.
     */
    public static boolean comesFromApplication(Throwable failure) {
        Throwable thrown = failure;
        for (int layer = 0; layer < 2 && thrown != null && thrown.getClass() == IOException.class; layer++) {
            thrown = thrown.getCause();
        }
        return thrown instanceof RuntimeException && Causes.find(thrown, IOException.class) == null;
    }
}
