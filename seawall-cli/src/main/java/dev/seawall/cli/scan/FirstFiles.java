package dev.seawall.cli.scan;

import dev.seawall.cli.scan.ScanReport.Found;
import dev.seawall.cli.text.SettingsWriter;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Writes a first {@code seawall.yaml} and {@code drill.yaml} from a scan. */
final class FirstFiles {
    private static final List<String> NAMES = List.of("seawall.yaml", "drill.yaml", "seawall.properties");
    private static final long SHORTEST_TIMEOUT_MILLIS = 500;
    private static final long LONGEST_TIMEOUT_MILLIS = 600_000;
    private static final long BLIND_TIMEOUT_MILLIS = 2000;
    private static final int FIRST_PROXY_PORT = 19_101;
    private static final int MOST_DRILLED = 20;

    private final Map<String, Found> byName = new LinkedHashMap<>();

    private FirstFiles(List<Found> dependencies) {
        Set<String> taken = new HashSet<>(Set.of("overload"));
        for (Found found : dependencies) {
            boolean hasName =
                    found.host().matches("[A-Za-z][^:]*") && !found.host().equals("localhost");
            String stem = (hasName
                            ? found.host()
                                    .replaceFirst("^(www|api)\\.(?=.*\\.)", "")
                                    .replaceFirst("\\..*", "")
                            : "port-" + found.port())
                    .toLowerCase(Locale.ROOT);
            String name = stem;
            for (int copy = 2; !taken.add(Spelling.plain(name)); copy++) {
                name = stem + "-" + copy;
            }
            byName.put(name, found);
        }
    }

    /** Called before the scan too, so that nobody waits for it in vain. */
    static void requireAbsent(Path folder) throws UnusableInput {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new UnusableInput("--write: " + folder + " is a file; give a folder");
        }
        for (String name : NAMES) {
            if (Files.exists(folder.resolve(name), java.nio.file.LinkOption.NOFOLLOW_LINKS)) {
                throw new UnusableInput(
                        "--write: " + folder.resolve(name) + " exists, and is never overwritten; give another folder");
            }
        }
    }

    /** Returns the names of the files. A Spring service gets its settings in both of Spring's formats. */
    static List<String> write(Path folder, ScanReport report, List<URI> urls, boolean urlsAreGiven)
            throws UnusableInput {
        requireAbsent(folder);
        FirstFiles files = new FirstFiles(report.dependencies());
        List<String> texts = List.of(
                files.settings(report.spring(), false), files.drill(urls, urlsAreGiven), files.settings(true, true));
        List<String> names = NAMES.subList(0, report.spring() ? 3 : 2);
        try {
            Files.createDirectories(folder);
            for (int each = 0; each < names.size(); each++) {
                Files.writeString(folder.resolve(names.get(each)), texts.get(each), StandardOpenOption.CREATE_NEW);
            }
        } catch (IOException e) {
            throw new UnusableInput("--write: " + e);
        }
        return names;
    }

    private static long proposedMillis(Found found) {
        ScanReport.Reads reads = found.reads();
        if (reads == null) {
            return BLIND_TIMEOUT_MILLIS;
        }
        long rounded = 100 * (long) Math.ceil(Math.max(5 * reads.p99Ms(), 2 * reads.maxMs()) / 100);
        return Math.min(LONGEST_TIMEOUT_MILLIS, Math.max(SHORTEST_TIMEOUT_MILLIS, rounded));
    }

    private String settings(boolean isSpring, boolean asProperties) {
        SettingsWriter out = new SettingsWriter(asProperties);
        out.comment(
                0,
                "Written by seawall scan. Each timeout is only proposed: five times the p99 of the reads that it saw, or twice the"
                        + " longest, and at least 500 ms. A call may need several reads, and a short scan misses slow ones, so check each.");
        if (isSpring) {
            out.comment(0, "Paste it into application." + (asProperties ? "properties." : "yaml."));
            out.block(0, "seawall");
        }
        int depth = isSpring ? 3 : 2;
        out.block(depth - 2, "dependencies");
        boolean hasOneDatabase =
                byName.values().stream().filter(FirstFiles::isDatabase).count() == 1;
        byName.forEach((name, found) -> {
            out.comment(depth - 1, found.hostAndPort());
            out.block(depth - 1, name);
            found.callers().stream().limit(3).forEach(caller -> out.comment(depth, "called from " + caller));
            if (found.url() != null) {
                out.entry(depth, "url", SettingsWriter.scalar(found.url()), "");
            } else if (isSpring && hasOneDatabase && isDatabase(found)) {
                out.entry(depth, "data-source", "dataSource", "the bean's name");
            } else if (isSpring) {
                out.comment(
                        depth,
                        "This guards nothing until you give it a url, a data-source, a cache-manager or a bean.");
            }
            out.entry(
                    depth,
                    "timeout",
                    proposedMillis(found) + "ms",
                    "proposed"
                            + (found.reads() == null
                                    ? " blindly, since its reads cannot be seen"
                                    : " from its reads: " + TextScan.reads(found.reads())));
            out.comment(depth, "when-down: say what the user sees when it is down");
        });
        return out.text();
    }

    private static boolean isDatabase(Found found) {
        return found.client() != null && found.client().endsWith("JDBC");
    }

    private String drill(List<URI> urls, boolean urlsAreGiven) {
        StringBuilder text = new StringBuilder("""
                # Written by seawall scan. Point the service at each 'listen' port in place of its 'target'. Then run
                #   seawall drill drill.yaml --start 'the command that starts the service'
                dependencies:
                """);
        int port = FIRST_PROXY_PORT;
        for (Map.Entry<String, Found> each : byName.entrySet()) {
            Found found = each.getValue();
            // A name for this machine may be known to the service alone.
            String target =
                    found.address().startsWith("127.") ? found.address() + ":" + found.port() : found.hostAndPort();
            text.append(port - FIRST_PROXY_PORT < MOST_DRILLED ? "  " : "  # ")
                    .append(quoted(each.getKey()))
                    .append(": {listen: ")
                    .append(port++)
                    .append(", target: ")
                    .append(quoted(target))
                    .append("}\n");
        }
        text.append(
                urlsAreGiven
                        ? "requests:\n"
                        : "# A scan cannot see URLs. Replace this one with pages that need these dependencies.\nrequests:\n");
        boolean pathsDiffer = urls.stream()
                        .map(url -> url.getPath().replaceFirst("^$", "/"))
                        .distinct()
                        .count()
                == urls.size();
        for (int i = 0; i < urls.size(); i++) {
            text.append("  - {url: ")
                    .append(quoted(urls.get(i).toString()))
                    .append(pathsDiffer ? "" : ", name: page-" + (i + 1))
                    .append(", may-degrade: true}\n");
        }
        long limit = byName.values().stream()
                        .mapToLong(FirstFiles::proposedMillis)
                        .max()
                        .orElse(0)
                + SHORTEST_TIMEOUT_MILLIS;
        return text.append("""
                faults: [latency %ds]
                limit: %dms  # how long a user waits; proposed from the longest timeout in seawall.yaml
                warm-up: 3s
                healthy-for: 2s
                fault-for: 2s
                """.formatted(Math.max(30, 3 * limit / 1000), limit)).toString();
    }

    private static String quoted(String text) {
        return text.matches("[a-z][\\w-]*") ? text : "'" + text.replace("'", "''") + "'";
    }
}
