package dev.seawall.messaging.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ByteTextTest {
    /** Pieces of long and broken sequences, encoded surrogates and the replacement character. */
    private static final byte[] AWKWARD = HexFormat.of().parseHex("00417f80909fa0b2bdbfc0c2dfe0edeff0f4f5ff");

    @Test
    void anyBytesComeBackUnchanged() {
        Random random = new Random(1);
        for (int round = 0; round < 100_000; round++) {
            byte[] bytes = new byte[random.nextInt(9)];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = AWKWARD[random.nextInt(AWKWARD.length)];
            }
            assertThat(ByteText.toBytes(ByteText.of(bytes))).isEqualTo(bytes);
        }
    }

    @Test
    void textReadsAsItself() {
        String text =
                "Zoë \uFFFD " + Character.toString(0x1F4B3); // its second half is among the stray bytes' characters

        assertThat(ByteText.of(text.getBytes(UTF_8))).isEqualTo(text);
        assertThat(ByteText.isUtf8(text)).isTrue();
    }
}
