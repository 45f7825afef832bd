import org.jspecify.annotations.NullMarked;

/** The Guard and the call context. */
@NullMarked
@SuppressWarnings("module") // the modules that the internal package is exported to are built after this one
module dev.seawall {
    requires static com.google.errorprone.annotations;
    requires java.management;
    requires static transitive org.jspecify;

    exports dev.seawall;
    exports dev.seawall.lifecycle;
    exports dev.seawall.shed;
    exports dev.seawall.spi;
    exports dev.seawall.spi.http;
    exports dev.seawall.spi.server;
    exports dev.seawall.internal.route to
            dev.seawall.spring;
    exports dev.seawall.internal.replica to
            dev.seawall.config,
            dev.seawall.spring;
    exports dev.seawall.internal.access to
            dev.seawall.redis,
            dev.seawall.test;
    exports dev.seawall.internal.strategy to
            dev.seawall.config,
            dev.seawall.messaging,
            dev.seawall.redis,
            dev.seawall.test;
    exports dev.seawall.internal to
            dev.seawall.apache,
            dev.seawall.cache,
            dev.seawall.config,
            dev.seawall.feign,
            dev.seawall.grpc,
            dev.seawall.http,
            dev.seawall.jdbc,
            dev.seawall.kafka,
            dev.seawall.messaging,
            dev.seawall.okhttp,
            dev.seawall.rabbitmq,
            dev.seawall.reactor,
            dev.seawall.redis,
            dev.seawall.servicebus,
            dev.seawall.servlet,
            dev.seawall.test;
}
