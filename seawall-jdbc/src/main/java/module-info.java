import org.jspecify.annotations.NullMarked;

/** A DataSource that obeys deadlines, transactions that retry, and idempotency keys. */
@NullMarked
@SuppressWarnings("module") // the modules that the internal package is exported to are built after this one
module dev.seawall.jdbc {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires transitive java.sql;

    exports dev.seawall.jdbc;
    exports dev.seawall.jdbc.internal to
            dev.seawall.messaging,
            dev.seawall.servlet;
}
