package dev.seawall.cli.deadletters;

import static java.util.stream.Collectors.joining;

import dev.seawall.messaging.Broker;
import dev.seawall.messaging.DeadLetter;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "replay",
        description = "Moves dead letters back to their queue, with a fresh count of attempts.",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {"0:replayed", "1:an id was not found", "2:unusable input or broker"})
final class ReplayCommand extends QueueCommand {
    private static final int MOST_GROUPS_NAMED = 50;

    @Option(names = "--id", paramLabel = "ID", description = "A message to replay. Give it once for each.")
    Set<String> ids = new LinkedHashSet<>();

    @Option(names = "--all", description = "Replay every dead letter.")
    boolean all;

    @Override
    int run(Broker broker, PrintWriter out) throws IOException, InterruptedException {
        if (all != ids.isEmpty()) {
            throw new IllegalArgumentException("Say which to replay, with either --id or --all");
        }
        Predicate<DeadLetter> chosen =
                letter -> all || letter.message().id().filter(ids::contains).isPresent();
        if (kafka.isChosen() && kafka.group == null) {
            chosen = chosen.and(inOnlyGroup(broker, chosen));
        }
        Predicate<DeadLetter> wanted = chosen;
        Set<String> missing = new LinkedHashSet<>(ids);
        int moved = broker.replayDeadLetters(queue, letter -> {
            letter.message().id().ifPresent(missing::remove);
            return wanted.test(letter);
        });
        out.println("Replayed " + moved + " to " + queue + ".");
        missing.forEach(id -> spec.commandLine().getErr().println("No dead letter has the id " + id));
        return missing.isEmpty() ? 0 : 1;
    }

    /** One group's handler may be mended while another's is not, or another may have given up on purpose. */
    private Predicate<DeadLetter> inOnlyGroup(Broker broker, Predicate<DeadLetter> chosen)
            throws IOException, InterruptedException {
        Map<String, Integer> counts = new TreeMap<>();
        broker.replayDeadLetters(
                queue,
                letter -> { // unlike a listing, this sees all of them
                    if (chosen.test(letter) && counts.size() < MOST_GROUPS_NAMED) {
                        letter.consumer().ifPresent(group -> counts.merge(group, 1, Integer::sum));
                    }
                    return false;
                });
        if (counts.size() > 1) {
            throw new IllegalArgumentException("Nothing was replayed. Say with --group whose dead letters you mean: "
                    + counts.entrySet().stream()
                            .map(each -> printable(each.getKey()) + " has " + each.getValue())
                            .collect(joining(", ")));
        }
        return letter -> letter.consumer().filter(counts::containsKey).isPresent();
    }
}
