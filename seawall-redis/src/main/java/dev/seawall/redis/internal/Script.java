package dev.seawall.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Locale;

/** The Lua scripts, each in a resource of its name. */
enum Script {
    TAKE,
    BORN,
    SHARE,
    SWITCHES,
    REJOIN;

    final String source = read(name().toLowerCase(Locale.ROOT) + ".lua");
    final String digest = Base16.digest(source.getBytes(UTF_8));

    private static String read(String name) {
        try (InputStream in = requireNonNull(Script.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
