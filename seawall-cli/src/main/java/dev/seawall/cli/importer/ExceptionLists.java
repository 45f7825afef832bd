package dev.seawall.cli.importer;

import dev.seawall.CallTimeoutException;
import dev.seawall.cli.text.SettingsWriter;
import dev.seawall.config.internal.model.Keys;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Translates a list of exception classes, which Seawall must be able to load once Resilience4j is gone. */
final class ExceptionLists {
    private static final String TIMEOUT = "java.util.concurrent.TimeoutException";

    /** Spring also finds a nested class by a dot, where Java needs a dollar sign. */
    private static final Pattern NESTED = Pattern.compile("(\\.[A-Z]\\w*+)\\.(?=[A-Z]\\w*+$)");

    private ExceptionLists() {}

    static List<String> names(Chain chain, String key) {
        return chain.find(key).stream()
                .flatMap(list -> Stream.of(list.text().split(",", -1)))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    /** Returns whether the list had classes, and none of them is left. */
    static boolean put(Section out, String seawallKey, Chain chain, String key, String note) {
        Set<String> kept = new LinkedHashSet<>();
        List<String> notes = new ArrayList<>();
        List<String> names = names(chain, key);
        for (String name : names) {
            if (name.startsWith("io.github.resilience4j.")) {
                notes.add("left out " + name + ", since a refusal is never retried or counted");
            } else if (name.matches("java\\..*Error")) {
                notes.add("left out " + name + ", since an Error passes straight through");
            } else if (name.equals("java.lang.Throwable")) {
                kept.add("java.lang.Exception");
                notes.add("was Throwable, but an Error passes straight through");
            } else {
                kept.add(NESTED.matcher(name).replaceFirst("$1\\$"));
            }
        }
        if (kept.contains(TIMEOUT) && seawallKey.startsWith("retry.")) {
            kept.add(CallTimeoutException.class.getName());
            notes.add("the guard's own timeout is a CallTimeoutException");
        } else if (kept.contains(TIMEOUT)) {
            notes.add("the guard's own timeouts still count");
        }
        if (seawallKey.equals(Keys.FALL_BACK_ON.path())) {
            kept.add(Keys.ANSWERS);
        }
        if (!names.isEmpty()) {
            notes.add(chain.find(key).orElseThrow().note());
            notes.add(note);
            notes.removeIf(String::isEmpty);
            out.put(seawallKey, SettingsWriter.list(kept), String.join("; ", notes));
        }
        return kept.isEmpty() && !names.isEmpty();
    }
}
