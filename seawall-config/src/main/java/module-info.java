import org.jspecify.annotations.NullMarked;

/** Guards from {@code seawall.yaml}, live reload, and checks. */
@NullMarked
// The modules that the internal packages are exported to are built after this one, and Spring's are automatic.
@SuppressWarnings({"module", "requires-automatic"})
module dev.seawall.config {
    requires transitive dev.seawall;
    requires transitive dev.seawall.http;
    requires static transitive dev.seawall.servlet;
    requires org.snakeyaml.engine;
    requires static spring.boot;
    requires static spring.core;

    exports dev.seawall.config;
    exports dev.seawall.config.internal to
            dev.seawall.redis,
            dev.seawall.spring;
    exports dev.seawall.config.internal.access to
            dev.seawall.spring;
    exports dev.seawall.config.internal.check to
            dev.seawall.spring;
    exports dev.seawall.config.internal.model to
            dev.seawall.spring;
    exports dev.seawall.config.internal.tree to
            dev.seawall.spring;

    uses dev.seawall.config.internal.SharedState.Provider;
}
