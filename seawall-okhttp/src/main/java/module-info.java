import org.jspecify.annotations.NullMarked;

/** OkHttp's calls, through a guard. */
@NullMarked
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module dev.seawall.okhttp {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive okhttp3;
    requires okio;

    exports dev.seawall.okhttp;
    exports dev.seawall.okhttp.internal to
            dev.seawall.feign;
}
