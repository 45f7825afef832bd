import org.jspecify.annotations.NullMarked;

/** Rate limits and switches that all instances share. */
@NullMarked
@SuppressWarnings("requires-automatic") // Lettuce names its module in its manifest
module dev.seawall.redis {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;
    requires dev.seawall.config;
    requires lettuce.core;

    exports dev.seawall.redis;

    provides dev.seawall.config.internal.SharedState.Provider with
            dev.seawall.redis.internal.RedisProvider;
}
