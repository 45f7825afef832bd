package dev.seawall.config.internal.tree;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** Turns a file's bytes into text. A stray byte becomes U+FFFD, since it is most often in a comment. */
public final class FileText {
    private FileText() {}

    /** UTF-8, or UTF-16 with its byte order mark. */
    public static String of(String file, byte[] bytes) throws UnusableInput {
        YamlTree.checkSize(file, bytes);
        boolean wide = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe && (bytes[1] & 0xfe) == 0xfe;
        String text = new String(bytes, wide ? UTF_16 : UTF_8);
        if (text.indexOf('\0') >= 0) {
            throw new UnusableInput(file + ": cannot be read as text; save it as UTF-8");
        }
        return text.startsWith("\ufeff") ? text.substring(1) : text;
    }

    /** Reads YAML or properties, by the file's name. {@code expand} rewrites each value. */
    public static List<Node.Block> documents(Path file, byte[] bytes, UnaryOperator<String> expand)
            throws UnusableInput {
        return isProperties(file)
                ? PropertiesTree.documents(file.toString(), bytes, expand)
                : YamlTree.documents(file.toString(), bytes, expand);
    }

    public static boolean isProperties(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".properties");
    }
}
