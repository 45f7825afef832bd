package dev.seawall.cli.importer;

import dev.seawall.cli.text.SettingsWriter;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** The keys of one dependency, one template or the defaults, by their dotted paths. */
final class Section {
    /** {@code yaml} is quoted already. */
    record Line(String yaml, String note) {}

    /** For each key that is written only at times, the value that undoes an inherited one. */
    private static final Map<String, String> NEUTRAL = Map.of(
            "enabled", "true",
            "interrupt", "true",
            "bulkhead.own-threads", "false",
            "bulkhead.queue", "0",
            "bulkhead.max-wait", "1d",
            "retry.max-backoff", "1d",
            "retry.only-on", "[]",
            "retry.never-on", "[]",
            "breaker.watch-only", "false");

    final Map<String, Line> lines = new LinkedHashMap<>();
    final Set<String> notes = new LinkedHashSet<>();

    void put(String key, Value value) {
        put(key, SettingsWriter.scalar(value.text()), value.note());
    }

    void put(String key, String yaml, String note) {
        lines.put(key, new Line(yaml, note));
    }

    boolean isEmpty() {
        return lines.isEmpty() && notes.isEmpty();
    }

    /** These keys and, as Seawall merges them, the other keys of {@code lower}. */
    Section over(Section lower) {
        Section merged = new Section();
        merged.lines.putAll(lower.lines);
        if (lines.containsKey("breaker.window") || lines.containsKey("breaker.last-calls")) {
            merged.lines.keySet().removeAll(Set.of("breaker.window", "breaker.last-calls"));
        }
        merged.lines.putAll(lines);
        merged.notes.addAll(lower.notes);
        merged.notes.addAll(notes);
        return merged;
    }

    /** What must be written over {@code inherited} to arrive at these keys. */
    Section minus(Section inherited) {
        Section rest = new Section();
        lines.forEach((key, line) -> {
            Line below = inherited.lines.get(key);
            boolean same = below != null
                    && below.yaml.equals(line.yaml)
                    && (line.note.isEmpty() || line.note.equals(below.note));
            if (!same) {
                rest.lines.put(key, line);
            }
        });
        inherited.lines.forEach((key, below) -> {
            Line timeout = lines.get("timeout");
            String neutral = key.equals("attempt-timeout") && timeout != null ? timeout.yaml : NEUTRAL.get(key);
            if (neutral != null && !lines.containsKey(key) && !neutral.equals(below.yaml) && canTake(key)) {
                rest.put(key, neutral, "undoes the inherited value");
            }
        });
        rest.notes.addAll(notes);
        return rest;
    }

    void writeTo(SettingsWriter out, int depth, String name) {
        out.block(depth, name);
        notes.forEach(note -> out.comment(depth + 1, note));
        Map<String, Map<String, Line>> stages = new LinkedHashMap<>();
        lines.forEach((path, line) -> {
            int dot = path.indexOf('.');
            if (dot < 0) {
                out.entry(depth + 1, path, line.yaml, line.note);
            } else {
                stages.computeIfAbsent(path.substring(0, dot), unused -> new LinkedHashMap<>())
                        .put(path.substring(dot + 1), line);
            }
        });
        stages.forEach((stage, keys) -> {
            out.block(depth + 1, stage);
            keys.forEach((key, line) -> out.entry(depth + 2, key, line.yaml, line.note));
        });
    }

    private boolean canTake(String key) {
        int dot = key.indexOf('.');
        return dot < 0
                ? lines.containsKey("only")
                : lines.keySet().stream().anyMatch(own -> own.startsWith(key.substring(0, dot + 1)));
    }
}
