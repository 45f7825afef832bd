package dev.seawall.cli.deadletters;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.GsonBuilder;
import dev.seawall.cli.text.Table;
import dev.seawall.messaging.Broker;
import dev.seawall.messaging.DeadLetter;
import dev.seawall.messaging.Message;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "list", description = "Shows dead letters, and leaves them where they are.")
final class ListCommand extends QueueCommand {
    private static final int PREVIEW = 40;

    enum Format {
        TEXT,
        JSON
    }

    record JsonLetter(
            @Nullable String consumer,
            @Nullable String id,
            @Nullable String key,
            @Nullable String keyBase64,
            @Nullable String contentType,
            @Nullable String correlationId,
            @Nullable String replyTo,
            int attempts,
            String reason,
            Map<String, String> headers,
            @Nullable Map<String, String> headersBase64,
            String bodyBase64) {
        static JsonLetter of(DeadLetter letter) {
            Message message = letter.message();
            Map<String, String> text = new LinkedHashMap<>();
            Map<String, String> binary = new LinkedHashMap<>();
            message.headers().forEach((name, value) -> {
                if (isText(value)) {
                    text.put(name, value);
                } else {
                    binary.put(name, base64(message.headerBytes(name).orElseThrow()));
                }
            });
            Optional<String> textKey = message.key().filter(JsonLetter::isText);
            return new JsonLetter(
                    letter.consumer().orElse(null),
                    message.id().orElse(null),
                    textKey.orElse(null),
                    textKey.isPresent()
                            ? null
                            : message.keyBytes().map(JsonLetter::base64).orElse(null),
                    message.contentType().orElse(null),
                    message.correlationId().orElse(null),
                    message.replyTo().orElse(null),
                    letter.attempts(),
                    letter.reason(),
                    text,
                    binary.isEmpty() ? null : binary,
                    base64(message.body()));
        }

        private static boolean isText(String value) {
            return UTF_8.newEncoder().canEncode(value);
        }

        private static String base64(byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        }
    }

    @Option(names = "--limit", paramLabel = "N", description = "How many to show: 100 by default, and at most 10000.")
    int limit = 100;

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), or json with whole bodies.")
    Format format = Format.TEXT;

    @Override
    int run(Broker broker, PrintWriter out) throws IOException, InterruptedException {
        List<DeadLetter> letters = broker.deadLetters(queue, limit);
        if (format == Format.JSON) {
            out.println(new GsonBuilder()
                    .setPrettyPrinting()
                    .disableHtmlEscaping()
                    .create()
                    .toJson(Map.of(
                            "deadLetters", letters.stream().map(JsonLetter::of).toList())));
        } else if (letters.isEmpty()) {
            out.println("No dead letters.");
        } else {
            List<List<String>> rows = new ArrayList<>(List.of(List.of("id", "body", "reason")));
            for (DeadLetter letter : letters) {
                String body = letter.message().text();
                rows.add(List.of(
                        printable(letter.message().id().orElse("(none)")),
                        printable(body.length() > PREVIEW ? body.substring(0, PREVIEW) + "..." : body),
                        printable(letter.consumer().map(name -> name + ": ").orElse("") + letter.reason())));
            }
            Table.lines(rows, 3).forEach(out::println);
            if (letters.size() == limit) {
                out.println("There may be more; raise --limit.");
            }
        }
        return 0;
    }
}
