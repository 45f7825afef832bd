package dev.seawall.examples.tutorial;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types the tutorial into one shell, makes its edit, and expects the output that it shows. */
@Tag("servers")
@Tag("alone")
class TutorialTest {
    private static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
    private static final Pattern BLOCK = Pattern.compile("(?s)```(\\w+)\n(.*?)```");
    private static final String NEXT = "-- next block --";

    @TempDir
    Path checkout;

    @Test
    void itsCommandsGiveWhatItShows() throws Exception {
        for (String folder : List.of("examples", "seawall-core", "seawall-agent", "seawall-cli")) {
            Files.createSymbolicLink(checkout.resolve(folder), ROOT.resolve(folder));
        }
        List<MatchResult> blocks = BLOCK.matcher(withFreePorts(Files.readString(ROOT.resolve("docs/tutorial.md"))))
                .results()
                .toList();
        StringBuilder script = new StringBuilder(
                "trap 'kill $(jobs -p) 2>/dev/null' EXIT\nmvn() { :; }\n"); // this build has done that
        for (MatchResult block : blocks) {
            switch (block.group(1)) {
                case "sh" -> script.append(block.group(2));
                case "diff" ->
                    script.append("cp ").append(edited(block.group(2))).append(" shop/Shop.java\n");
                default -> script.append("echo '" + NEXT + "'\n");
            }
        }

        String output = run(script.toString());

        List<String> shown = blocks.stream()
                .filter(block -> block.group(1).equals("text"))
                .map(block -> block.group(2))
                .toList();
        String[] printed = output.split(NEXT, -1);
        assertThat(shown).as(output).isNotEmpty().hasSize(printed.length - 1);
        for (int i = 0; i < shown.size(); i++) {
            assertThat(withoutFigures(printed[i]))
                    .as(output)
                    .containsSubsequence(withoutFigures(shown.get(i)).split("\\s*(\n|\\.\\.\\.)\\s*", 0));
        }
    }

    private static String withoutFigures(String text) {
        return text.replaceAll("(?<!java:|[0-9])[0-9][0-9.,]*( m?s\\b)?", "N")
                .replaceAll(" +", " ")
                .strip();
    }

    private static String withFreePorts(String page) throws IOException {
        try (ServerSocket rates = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ServerSocket shop = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return page.replaceAll("\\b9100\\b", "" + rates.getLocalPort())
                    .replaceAll("\\b9102\\b", "" + shop.getLocalPort());
        }
    }

    private Path edited(String diff) throws IOException {
        String source = Files.readString(Path.of("src/main/java/shop/Shop.java"));
        for (String hunk : diff.split("@@.*\n", -1)) {
            String before = hunk.replaceAll("(?m)^\\+.*\n", "").replaceAll("(?m)^.", "");
            assertThat(source).containsOnlyOnce(before);
            source = source.replace(before, hunk.replaceAll("(?m)^-.*\n", "").replaceAll("(?m)^.", ""));
        }
        return Files.writeString(checkout.resolve("Edited.java"), source);
    }

    private String run(String script) throws Exception {
        Path output = checkout.resolve("output.txt");
        Process shell = new ProcessBuilder("bash", "-c", script)
                .directory(checkout.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(shell.waitFor(170, SECONDS)).as(Files.readString(output)).isTrue();
            System.out.print(Files.readString(output));
            return Files.readString(output);
        } finally {
            shell.descendants().forEach(ProcessHandle::destroyForcibly);
            shell.destroyForcibly();
        }
    }
}
