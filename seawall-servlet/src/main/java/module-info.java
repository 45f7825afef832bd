import org.jspecify.annotations.NullMarked;

/** Load shedding, deadlines and probes for Jakarta Servlet containers. */
@NullMarked
module dev.seawall.servlet {
    requires static dev.seawall.jdbc;
    requires transitive dev.seawall;
    requires transitive jakarta.servlet;

    exports dev.seawall.servlet;
}
