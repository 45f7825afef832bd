package dev.seawall.jdbc.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** One feature's tables: it creates them from the shipped SQL, and checks their version before the first use. */
public final class Schema {
    private static final int VERSION = 1;
    private static final long CREATION_LOCK = 0x5ea_3a11_5c4eL;

    /** H2 says 42S03 if the table appears between its look and its message, as another thread creates it. */
    private static final Set<String> NO_SUCH_TABLE = Set.of("42P01", "42S02", "42S03", "42S04");

    private final Class<?> owner;
    private final String name;
    private volatile @Nullable Dialect checked;

    /** The SQL files are resources beside {@code owner}. */
    public Schema(Class<?> owner, String name) {
        this.owner = owner;
        this.name = name;
    }

    public Dialect check(DataSource source) throws SQLException {
        Dialect known = checked;
        return known != null ? known : Sql.briefly(source, this::check);
    }

    public Dialect check(Connection connection) throws SQLException {
        Dialect known = checked;
        if (known == null) {
            known = Dialect.of(connection);
            if (!isInstalled(connection)) {
                throw new SQLException(
                        "The database has no tables for Seawall's " + name + ". Call createSchema(), or add "
                                + file(known) + " to your migrations.",
                        "42S02");
            }
            checked = known;
        }
        return known;
    }

    private boolean isInstalled(Connection connection) throws SQLException {
        long version;
        try {
            version = Sql.number(connection, "SELECT version FROM seawall_schema WHERE name = ?", name);
        } catch (SQLException e) {
            if (NO_SUCH_TABLE.contains(String.valueOf(e.getSQLState()))) {
                return false;
            }
            throw e;
        }
        if (version > VERSION) {
            throw new SQLException(
                    "The tables of Seawall's " + name + " are at version " + version
                            + ", but this release knows only version " + VERSION + ". Upgrade Seawall.",
                    "0A001");
        }
        return version == VERSION;
    }

    /** Safe to repeat, after a crash half-way too, and from several processes at once. */
    public void create(DataSource source) throws SQLException {
        checked = Sql.briefly(source, connection -> {
            Dialect dialect = Dialect.of(connection);
            if (!isInstalled(connection)) {
                install(connection, dialect);
            }
            return dialect;
        });
    }

    private void install(Connection connection, Dialect dialect) throws SQLException {
        String script = script(dialect);
        if (dialect == Dialect.POSTGRESQL) { // IF NOT EXISTS races there; a block is one transaction
            execute(
                    connection,
                    "DO $$ BEGIN PERFORM pg_advisory_xact_lock(" + CREATION_LOCK + ");\n" + script + "\nEND $$");
            return;
        }
        synchronized (Schema.class) { // and in H2, which one process owns
            for (String sql : script.strip().split(";\\s*\\R", -1)) {
                execute(connection, sql);
            }
        }
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            Sql.limited(Sql.LIMIT_SECONDS, connection, statement, limited -> limited.execute(sql));
        }
    }

    private String script(Dialect dialect) {
        try (InputStream in = requireNonNull(owner.getResourceAsStream("/" + file(dialect)), file(dialect))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    // The hyphen keeps the folder from being a package, whose resources a module would hide.
    private String file(Dialect dialect) {
        return "seawall-schema/%s/%s/V%s__seawall_%s.sql"
                .formatted(name, dialect.name().toLowerCase(Locale.ROOT), VERSION, name);
    }
}
