import org.jspecify.annotations.NullMarked;

/** The calls of Apache HttpClient 5's classic API, through a guard. */
@NullMarked
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.seawall.apache {
    requires transitive dev.seawall;
    requires transitive org.apache.httpcomponents.client5.httpclient5;
    requires org.apache.httpcomponents.core5.httpcore5;

    exports dev.seawall.apache;
    exports dev.seawall.apache.internal to
            dev.seawall.feign,
            dev.seawall.spring;
}
