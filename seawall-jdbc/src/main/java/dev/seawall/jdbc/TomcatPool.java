package dev.seawall.jdbc;

import dev.seawall.internal.Logs;
import java.sql.Connection;
import java.sql.SQLException;

/** Tomcat's pool, which is also Dropwizard's. Unlike the others, it lends a connection again after seeing it fail. */
final class TomcatPool {
    private static final System.Logger LOG = Logs.named(TomcatPool.class.getName());

    private TomcatPool() {}

    /** Has that pool drop the connection when it gets it back, if the driver has closed it. */
    static void evictIfClosed(Connection pooled) {
        try {
            Class<?> type = Class.forName(
                    "org.apache.tomcat.jdbc.pool.PooledConnection",
                    false,
                    pooled.getClass().getClassLoader());
            Object entry = pooled.unwrap(type);
            if (((Connection) type.getMethod("getConnection").invoke(entry)).isClosed()) {
                type.getMethod("setDiscarded", boolean.class).invoke(entry, true);
            }
        } catch (ReflectiveOperationException | SQLException | RuntimeException otherPool) {
            LOG.log(System.Logger.Level.TRACE, "A connection is not one that Tomcat's pool holds", otherPool);
        }
    }
}
