package dev.seawall.cli.importer;

import dev.seawall.cli.text.SettingsWriter;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** What is printed under one {@code seawall:}. */
final class OutputDocument {
    final Set<String> notes = new LinkedHashSet<>();
    final Map<String, Section> templates = new LinkedHashMap<>();
    final Map<String, Section> dependencies = new LinkedHashMap<>();
    Section defaults = new Section();

    boolean hasKeys() {
        return !defaults.isEmpty() || !templates.isEmpty() || !dependencies.isEmpty();
    }

    void writeTo(SettingsWriter out, Map<String, String> activation) {
        if (!activation.isEmpty() && (hasKeys() || !notes.isEmpty())) {
            out.nextDocument();
            activation.forEach(
                    (key, value) -> out.entry(0, "spring.config.activate." + key, SettingsWriter.scalar(value), ""));
        }
        notes.forEach(note -> out.comment(0, note));
        if (hasKeys()) {
            out.block(0, "seawall");
            if (!defaults.isEmpty()) {
                defaults.writeTo(out, 1, "defaults");
            }
            write(out, "templates", templates);
            write(out, "dependencies", dependencies);
        }
    }

    private static void write(SettingsWriter out, String title, Map<String, Section> sections) {
        if (!sections.isEmpty()) {
            out.block(1, title);
            sections.forEach((name, section) -> section.writeTo(out, 2, name));
        }
    }
}
