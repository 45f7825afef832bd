import org.jspecify.annotations.NullMarked;

/** A guard for Reactor's {@code Mono} and {@code Flux}. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // both are named in their manifests
module dev.seawall.reactor {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive org.reactivestreams;
    requires transitive reactor.core;

    exports dev.seawall.reactor;
}
