import org.jspecify.annotations.NullMarked;

/** A guarded {@link java.net.http.HttpClient}. */
@NullMarked
@SuppressWarnings("module") // The modules that the internal package is exported to are built after this one.
module dev.seawall.http {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive java.net.http;

    exports dev.seawall.http;
    exports dev.seawall.http.internal to
            dev.seawall.feign,
            dev.seawall.spring;
}
