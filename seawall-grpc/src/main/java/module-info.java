import org.jspecify.annotations.NullMarked;

/** Client and server interceptors for gRPC. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // grpc-api is named in its manifest
module dev.seawall.grpc {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive io.grpc;

    exports dev.seawall.grpc;
}
