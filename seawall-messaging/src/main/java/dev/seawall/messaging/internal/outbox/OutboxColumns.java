package dev.seawall.messaging.internal.outbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.messaging.internal.ByteText;
import dev.seawall.messaging.internal.Envelope;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How a message's key and headers, which may be any bytes, are written in a row. It is a stored format. */
public final class OutboxColumns {
    /** Holds a key that the key's column cannot. */
    private static final String KEY_BYTES = "seawall-key-bytes";

    private static final int MOST_BYTES_IN_HEX = 100;

    private OutboxColumns() {}

    /** The key itself if a database can store it as text, and otherwise a name for it. Rows keep their order by this. */
    public static @Nullable String key(Envelope message) {
        String key = message.key();
        if (key == null || isStorable(key)) {
            return key;
        }
        byte[] bytes = ByteText.toBytes(key);
        return bytes.length <= MOST_BYTES_IN_HEX
                ? "0x" + HexFormat.of().formatHex(bytes)
                : UUID.nameUUIDFromBytes(bytes).toString();
    }

    public static byte[] headers(Envelope message) {
        Map<String, String> headers = new LinkedHashMap<>(message.headers());
        headers.remove(KEY_BYTES);
        if (message.key() != null && !isStorable(message.key())) {
            headers.put(KEY_BYTES, message.key());
        }
        var form = new StringJoiner("&");
        headers.forEach((name, value) -> form.add(encode(name) + "=" + encode(value)));
        return form.toString().getBytes(UTF_8);
    }

    static Envelope toMessage(String id, @Nullable String key, String destination, byte[] form, byte[] body) {
        Map<String, String> headers = new LinkedHashMap<>();
        if (form.length > 0) {
            for (String pair : new String(form, UTF_8).split("&", -1)) {
                int equals = pair.indexOf('=');
                headers.put(decode(pair.substring(0, equals)), decode(pair.substring(equals + 1)));
            }
        }
        String keyBytes = headers.remove(KEY_BYTES);
        return new Envelope(id, keyBytes == null ? key : keyBytes, destination, headers, body);
    }

    private static boolean isStorable(String key) {
        return !key.isEmpty() && key.indexOf(0) < 0 && ByteText.isUtf8(key);
    }

    /** Latin-1 has a character for each byte, so the encoder sees the bytes themselves. */
    private static String encode(String text) {
        return URLEncoder.encode(new String(ByteText.toBytes(text), ISO_8859_1), ISO_8859_1);
    }

    private static String decode(String encoded) {
        return ByteText.of(URLDecoder.decode(encoded, ISO_8859_1).getBytes(ISO_8859_1));
    }
}
