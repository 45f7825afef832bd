package dev.seawall.http.internal;

import java.net.http.HttpRequest;
import java.util.function.Consumer;

/** The JDK's {@code HttpClient} lets a request set its {@code Host} header only if a system property allows that. */
public final class JdkHostHeader {
    public static final String PROPERTY = "jdk.httpclient.allowRestrictedHeaders=host";
    public static final boolean CAN_BE_SET = canBeSet();

    private JdkHostHeader() {}

    private static boolean canBeSet() {
        try {
            HttpRequest.newBuilder().header("Host", "any");
            return true;
        } catch (IllegalArgumentException restricted) {
            return false;
        }
    }

    /** Sets it, or else names the property. */
    public static void set(HttpRequest.Builder request, String host, Consumer<String> cannotSet) {
        if (CAN_BE_SET) {
            request.setHeader("Host", host);
        } else {
            cannotSet.accept(PROPERTY);
        }
    }
}
