package dev.seawall.cli.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes settings as YAML or as properties. It does that itself, since the comments are half of it, and quotes all that could be misread. */
public final class SettingsWriter {
    private static final Pattern WORD =
            Pattern.compile("(?i)(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\\w.$-]*+");
    private static final Pattern AMOUNT = Pattern.compile("(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:%|[a-z]{1,2})?");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]+");
    private static final int WIDTH = 120;

    private final boolean asProperties;
    private final List<String> openBlocks = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();

    public SettingsWriter(boolean asProperties) {
        this.asProperties = asProperties;
    }

    /** Returns a value as YAML has it, which is what {@link #entry} takes. */
    public static String scalar(String value) {
        return WORD.matcher(value).matches() || AMOUNT.matcher(value).matches() ? value : quoted(value);
    }

    public static String list(Collection<String> items) {
        return items.stream().map(SettingsWriter::scalar).collect(Collectors.joining(", ", "[", "]"));
    }

    public String text() {
        return text.toString();
    }

    /** In properties, Spring takes the line for a comment if one stands next to it. */
    public void nextDocument() {
        text.append(asProperties ? "\n#---\n" : "---\n");
    }

    public void comment(int depth, String note) {
        StringBuilder row = new StringBuilder("#");
        for (String word : printable(note).split(" ", -1)) {
            if (row.length() > 3 && 2 * depth + row.length() + word.length() >= WIDTH) {
                line(depth, row.toString());
                row = new StringBuilder("#  ");
            }
            row.append(' ').append(word);
        }
        line(depth, row.toString());
    }

    /** Opens a block, whose entries have the next depth. Spring keeps a dot, a space or a sign in a name only between brackets. */
    public void block(int depth, String name) {
        String key = name.matches("[\\w-]+") ? name : "[" + printable(name) + "]";
        openBlocks.subList(depth, openBlocks.size()).clear();
        openBlocks.add(key);
        if (!asProperties) {
            line(depth, (WORD.matcher(key).matches() ? key : quoted(key)) + ":");
        }
    }

    public void entry(int depth, String key, String yaml, String note) {
        String row = asProperties ? property(depth, key, yaml) : key + ": " + yaml;
        if (note.isEmpty()) {
            line(depth, row);
        } else if (!asProperties && 2 * depth + row.length() + note.length() + 4 <= WIDTH) {
            line(depth, row + "  # " + printable(note));
        } else {
            comment(depth, key + ": " + note);
            line(depth, row);
        }
    }

    private String property(int depth, String key, String yaml) {
        String path = openBlocks.stream()
                .limit(depth)
                .map(block -> block + ".")
                .collect(Collectors.joining())
                .replace(".[", "[");
        JsonElement value = JsonParser.parseString(yaml); // which takes words without quotes too
        Properties one = new Properties();
        one.setProperty(
                path + key,
                value instanceof JsonArray items
                        ? items.asList().stream().map(JsonElement::getAsString).collect(Collectors.joining(","))
                        : value.getAsString());
        ByteArrayOutputStream escaped = new ByteArrayOutputStream();
        try {
            one.store(escaped, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // The first line is the date. A colon needs its backslash only in a key.
        String row = escaped.toString(ISO_8859_1).lines().toList().get(1);
        return (path + key).contains(":") ? row : row.replace("\\:", ":");
    }

    private void line(int depth, String row) {
        text.append(asProperties ? "" : "  ".repeat(depth)).append(row).append('\n');
    }

    /** A JSON string is a YAML string. */
    private static String quoted(String value) {
        return new JsonPrimitive(printable(value)).toString();
    }

    private static String printable(String value) {
        return UNPRINTABLE.matcher(value).replaceAll(" ");
    }
}
