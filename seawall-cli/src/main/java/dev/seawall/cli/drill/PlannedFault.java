package dev.seawall.cli.drill;

import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.test.Fault;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A fault as a drill file names it.
 *
 * @param word its first word, without hyphens
 * @param path the one path that it strikes, or empty
 */
record PlannedFault(Fault fault, String word, String path) {
    private static final Pattern WORDS = Pattern.compile(
            "(?i)([a-z]+(?:[-_ ](?:hole|body|response))?)(?:[\\h=:]+(?!on\\h)(.+?))??(?:\\h+on\\h+(\\S+))?");

    static PlannedFault parse(String text) {
        Matcher words = WORDS.matcher(Scalars.trim(text));
        if (!words.matches()) {
            throw unknown(text);
        }
        String word = Spelling.plain(words.group(1));
        String value = words.group(2) == null ? "" : words.group(2);
        Fault fault = switch (word) {
            case "latency" -> Fault.latency(time(value, "30s"));
            case "flapping" -> Fault.reset().flapping(time(value, "2s"));
            case "status" ->
                Fault.status((int) Scalars.number(value, "", 400, 599, "a status from 400 to 599, as in 'status 503'"));
            case "errors" ->
                value.isEmpty() ? Fault.status(500) : Fault.status(500).forShare(Scalars.share(value));
            case "quota" ->
                Fault.quota((int) Scalars.number(value, "/s", 1, 1e6, "requests a second, as in 'quota 20/s'"));
            default ->
                switch (word + value) {
                    case "blackhole" -> Fault.blackHole();
                    case "reset" -> Fault.reset();
                    case "refuse" -> Fault.refuse();
                    case "stalledbody" -> Fault.stallBody();
                    case "lostresponse" -> Fault.lostResponse();
                    default -> throw unknown(text);
                };
        };
        String path = words.group(3);
        return path == null ? new PlannedFault(fault, word, "") : new PlannedFault(fault.onPath(path), word, path);
    }

    private static Duration time(String value, String standard) {
        return Duration.ofNanos(ValueParsers.nanos(value.isEmpty() ? standard : value));
    }

    private static IllegalArgumentException unknown(String text) {
        return new IllegalArgumentException(
                "unknown fault '" + text + "'; use latency 30s, black-hole, reset, refuse, stalled-body,"
                        + " lost-response, status 503, errors 30%, quota 20/s or flapping 2s, and 'on /path' after one to strike only that path");
    }

    /** A closed port sees no requests. */
    boolean canBeCounted() {
        return !word.equals("refuse");
    }

    boolean losesResponses() {
        return word.equals("lostresponse");
    }

    /** Returns why it may have struck nothing. */
    String needs() {
        return switch (word) {
                    case "quota" -> "plain HTTP/1 requests, and more of them than the quota";
                    case "stalledbody" -> "plain HTTP/1 responses that have a body";
                    case "status", "errors", "lostresponse" -> "plain HTTP/1 requests";
                    case "latency" -> path.isEmpty() ? "a server that answers" : "plain HTTP/1 requests";
                    default -> path.isEmpty() ? "traffic" : "plain HTTP/1 requests";
                }
                + (path.isEmpty() ? "" : ", for that path");
    }

    @Override
    public String toString() {
        return fault.toString();
    }
}
