import org.jspecify.annotations.NullMarked;

/** Feign's calls, through a guard. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.seawall.feign {
    requires transitive dev.seawall;
    requires transitive feign.core;
    requires dev.seawall.http;
    requires static dev.seawall.apache;
    requires static dev.seawall.okhttp;
    requires static feign.hc5;
    requires static feign.java11;
    requires static feign.okhttp;
    requires static org.apache.httpcomponents.client5.httpclient5;
    requires static org.apache.httpcomponents.core5.httpcore5;

    exports dev.seawall.feign;
}
