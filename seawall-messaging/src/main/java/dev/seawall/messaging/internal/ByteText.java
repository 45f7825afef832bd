package dev.seawall.messaging.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/**
 * Holds any bytes as text, and gives them back unchanged. Keys and headers are kept that way. UTF-8 reads as itself, and
 * every other byte becomes half of a surrogate pair, U+DC80 to U+DCFF, which UTF-8 never gives.
 */
public final class ByteText {
    private static final int STRAY_BYTES = 0xDC00;

    private ByteText() {}

    public static String of(byte[] bytes) {
        String plain = new String(bytes, UTF_8);
        if (plain.indexOf('\uFFFD') < 0) {
            return plain;
        }
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(bytes.length);
        while (decoder.decode(in, out, true).isError()) {
            out.put((char) (STRAY_BYTES + Byte.toUnsignedInt(in.get())));
        }
        return out.flip().toString();
    }

    public static byte[] toBytes(String text) {
        if (isUtf8(text)) {
            return text.getBytes(UTF_8);
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(text.length());
        text.codePoints().forEach(point -> {
            if (isStrayByte(point)) {
                bytes.write(point - STRAY_BYTES);
            } else {
                bytes.writeBytes(Character.toString(point).getBytes(UTF_8));
            }
        });
        return bytes.toByteArray();
    }

    /** Whether its bytes are text, which a broker's field for text can hold. */
    public static boolean isUtf8(String text) {
        for (int i = 0; i < text.length(); ) {
            int point = text.codePointAt(i);
            if (isStrayByte(point)) {
                return false;
            }
            i += Character.charCount(point);
        }
        return true;
    }

    private static boolean isStrayByte(int point) {
        return point >= STRAY_BYTES + 0x80 && point <= STRAY_BYTES + 0xFF;
    }
}
