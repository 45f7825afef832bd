package dev.seawall.cli.scan;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A library that connects to servers, known by a class on the stack. */
record ClientLibrary(String name, boolean speaksHttp, List<String> prefixes) {
    private static final List<ClientLibrary> KNOWN = List.of(
            http("HttpURLConnection", "sun.net.www."),
            http("the JDK's HttpClient", "jdk.internal.net.http."),
            http("OkHttp", "okhttp3.internal.", "com.squareup.okhttp."),
            http("Apache HttpClient 5", "org.apache.hc.client5."),
            http(
                    "Apache HttpClient 4",
                    "org.apache.http.impl.conn.",
                    "org.apache.http.impl.execchain.",
                    "org.apache.http.conn.",
                    "org.apache.http.impl.nio.client."),
            http("Jetty's client", "org.eclipse.jetty.client."),
            http("Reactor Netty", "reactor.netty.http.client."),
            http("Vert.x", "io.vertx.core.http.impl.Http1xClientConnection"),
            http("Netty", "io.netty.handler.codec.http.HttpClientCodec"),
            other(
                    "gRPC",
                    "io.grpc.netty.NettyClientHandler",
                    "io.grpc.netty.shaded.io.grpc.netty.NettyClientHandler",
                    "io.grpc.okhttp."),
            other("PostgreSQL JDBC", "org.postgresql."),
            other("MySQL JDBC", "com.mysql."),
            other("MariaDB JDBC", "org.mariadb."),
            other("SQL Server JDBC", "com.microsoft.sqlserver."),
            other("Oracle JDBC", "oracle.jdbc.", "oracle.net."),
            other("Db2 JDBC", "com.ibm.db2."),
            other(
                    "H2 JDBC",
                    "org.h2.engine.SessionRemote",
                    "org.h2.command.CommandRemote",
                    "org.h2.result.ResultRemote"),
            other("Jedis", "redis.clients."),
            other("Lettuce", "io.lettuce."),
            other("Redisson", "org.redisson."),
            other("MongoDB", "com.mongodb."),
            other("Cassandra", "com.datastax."),
            other("RabbitMQ", "com.rabbitmq."),
            other("Kafka", "org.apache.kafka.clients."),
            other("Jakarta Mail", "com.sun.mail.", "org.eclipse.angus.mail."),
            other("LDAP", "com.sun.jndi.ldap."));

    private static ClientLibrary http(String name, String... prefixes) {
        return new ClientLibrary(name, true, List.of(prefixes));
    }

    private static ClientLibrary other(String name, String... prefixes) {
        return new ClientLibrary(name, false, List.of(prefixes));
    }

    static Optional<ClientLibrary> of(String className) {
        return KNOWN.stream()
                .filter(library -> library.prefixes.stream().anyMatch(className::startsWith))
                .findFirst();
    }

    /** A read on an event loop has only Netty's frames. */
    static Optional<ClientLibrary> ofThread(String name) {
        return Stream.of("lettuce", "redisson")
                .filter(name::startsWith)
                .findFirst()
                .flatMap(prefix -> KNOWN.stream()
                        .filter(library -> library.name.equalsIgnoreCase(prefix))
                        .findFirst());
    }

    /** Whether it can end a read by a timer of its own, while the socket has no timeout. */
    boolean hasOwnTimer() {
        return name.equals("OkHttp");
    }
}
