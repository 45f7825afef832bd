package dev.seawall.bookshop;

import static dev.seawall.testservers.PrivateServer.freePort;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.seawall.cli.Seawall;
import dev.seawall.config.SeawallConfig;
import dev.seawall.testservers.Databases;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

@Tag("servers")
class BookshopTest {
    private static final String CLERK =
            "Basic " + java.util.Base64.getEncoder().encodeToString("clerk:secret".getBytes(UTF_8));

    private final HttpClient http = HttpClient.newHttpClient();
    private HttpServer pricing;

    @TempDir
    Path folder;

    @BeforeEach
    void startPricing() throws IOException {
        pricing = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        pricing.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Content-Type", "text/plain");
            exchange.sendResponseHeaders(exchange.getRequestURI().getPath().endsWith("Tides") ? 200 : 404, 5);
            exchange.getResponseBody().write("9 EUR".getBytes(UTF_8));
            exchange.close();
        });
        pricing.start();
    }

    @AfterEach
    void stopPricing() {
        pricing.stop(0);
    }

    private static String[] arguments(String database, int pricingPort, String... more) {
        return Stream.concat(
                        Stream.of(
                                "--spring.config.name=bookshop",
                                "--spring.datasource.url=" + database,
                                "--database.user=" + database.replaceFirst(".*user=(\\w+).*", "$1"),
                                "--pricing.url=http://127.0.0.1:" + pricingPort),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    private String[] arguments(String... more) {
        return arguments(
                Databases.postgres().newDatabase(), pricing.getAddress().getPort(), more);
    }

    private static String urlOf(ConfigurableApplicationContext shop) {
        return "http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port");
    }

    private List<String> answersOf(String shop) throws Exception {
        List<String> answers = new ArrayList<>();
        for (String step : List.of(
                "GET /books/1",
                "GET /books/1",
                "GET /books/9",
                "POST /books?title=Anonymous",
                "POST /books?title=Walls",
                "POST /books?title=Walls",
                "POST /books?title=",
                "GET /count",
                "GET /price?title=Tides",
                "GET /price?title=Walls",
                "GET /actuator/health")) {
            HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(shop + step.substring(step.indexOf('/'))))
                    .method(step.substring(0, step.indexOf(' ')), HttpRequest.BodyPublishers.noBody());
            if (step.startsWith("POST") && !step.endsWith("Anonymous")) {
                request.header("Authorization", CLERK);
            }
            HttpResponse<String> response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
            boolean hasTimestamp = response.statusCode() == 401;
            answers.add(step + ": " + response.statusCode() + " " + (hasTimestamp ? "" : response.body()) + " "
                    + response.headers().map().keySet());
        }
        return answers;
    }

    /** A cold JVM on a busy machine is no healthy service, so these runs have longer timeouts. */
    private static final String[] PATIENT = {
        "--seawall.dependencies.pricing.timeout=9s", "--seawall.dependencies.books-db.timeout=9s"
    };

    @Test
    @Tag("again")
    void itGivesTheSameAnswersWithTheStarterAsWithout() throws Exception {
        List<String> bare;
        try (var shop = SpringApplication.run(
                Bookshop.class,
                arguments("--spring.autoconfigure.exclude=dev.seawall.spring.auto.SeawallAutoConfiguration"))) {
            bare = answersOf(urlOf(shop));
        }

        try (var shop = SpringApplication.run(Bookshop.class, arguments(PATIENT))) {
            assertThat(answersOf(urlOf(shop))).isEqualTo(bare);
            SeawallConfig config = shop.getBean(SeawallConfig.class);
            assertThat(config.guard("pricing").stats().calls()).isEqualTo(2);
            assertThat(config.guard("books-db").stats().calls()).isGreaterThan(4);
        }
        assertThat(bare.stream().map(answer -> answer.replaceFirst(".*: (\\d+).*", "$1")))
                .containsExactly("200", "200", "400", "401", "200", "400", "400", "200", "200", "400", "200");
    }

    @Test
    @Tag("again")
    void itBuildsAndStartsAheadOfTime() throws Exception {
        String[] arguments = arguments(PATIENT);
        String classPath = System.getProperty("java.class.path");
        Path classes = folder.resolve("classes");
        List<String> processor = new ArrayList<>(List.of(
                "org.springframework.boot.SpringApplicationAotProcessor",
                Bookshop.class.getName(),
                folder.resolve("sources").toString(),
                classes.toString(),
                classes.toString(),
                "test",
                "bookshop"));
        processor.addAll(List.of(arguments));
        assertThat(java(classPath, processor).waitFor()).as(this::output).isZero();
        List<String> compiler = new ArrayList<>(List.of(
                "-nowarn",
                "-proc:none",
                "-parameters",
                "-cp",
                classPath + File.pathSeparator + classes,
                "-d",
                classes.toString()));
        try (Stream<Path> files = Files.walk(folder.resolve("sources"))) {
            files.filter(Files::isRegularFile).forEach(file -> compiler.add(file.toString()));
        }
        assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, compiler.toArray(String[]::new)))
                .isZero();

        int port = freePort();
        List<String> application = new ArrayList<>(
                List.of("-Dspring.aot.enabled=true", Bookshop.class.getName(), "--server.port=" + port));
        application.addAll(List.of(arguments));
        Process shop = java(classes + File.pathSeparator + classPath, application);
        try {
            await().atMost(ofMinutes(2)).until(() -> !shop.isAlive() || output().contains("Started Bookshop"));
            assertThat(output()).contains("AOT-processed", "Started Bookshop");
            assertThat(answersOf("http://127.0.0.1:" + port))
                    .as(this::output)
                    .anyMatch(answer -> answer.startsWith("GET /price?title=Tides: 200 9 EUR"));
            pricing.removeContext("/");
            pricing.createContext("/", exchange -> exchange.sendResponseHeaders(503, -1));

            assertThat(answersOf("http://127.0.0.1:" + port))
                    .anyMatch(answer -> answer.startsWith("GET /price?title=Tides: 200 no price"))
                    .anyMatch(answer -> answer.startsWith("GET /count: 200 2"));
        } finally {
            shop.destroyForcibly().waitFor();
        }
    }

    private Process java(String classPath, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath));
        command.addAll(arguments);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile())
                .start();
    }

    private String output() {
        return org.assertj.core.api.Assertions.contentOf(
                folder.resolve("output").toFile());
    }

    /** Its migration takes longer than the database's timeout. */
    @Test
    @Tag("alone")
    @Tag("long")
    void itSurvivesADrill() throws Exception {
        String database = Databases.postgres().newDatabase();
        int databasePort = URI.create(database.substring("jdbc:".length())).getPort();
        int toPricing = freePort();
        int toDatabase;
        ConfigurableApplicationContext shop;
        try (var whileItStarts = dev.seawall.test.FaultProxy.to(databasePort)) {
            toDatabase = whileItStarts.port();
            shop = SpringApplication.run(
                    Bookshop.class, arguments(database.replace(":" + databasePort, ":" + toDatabase), toPricing));
            assertThat(shop.getBean(Bookshop.Catalogue.class).titleOf(1)).isEqualTo("Tides");
        }
        try (shop) {
            Path plan = Files.writeString(folder.resolve("drill.yaml"), """
                    dependencies:
                      pricing: {listen: %d, target: %d}
                      books-db: {listen: %d, target: %d}
                    requests:
                      - {url: '%s/price?title=Tides', may-degrade: [pricing], expect: EUR}
                      - {url: '%<s/count', may-degrade: [books-db]}
                      - {url: '%<s/books/1'}
                    faults: [latency 30s]
                    warm-up: 4s
                    healthy-for: 2s
                    fault-for: 4s
                    limit: 3s
                    """.formatted(
                            toPricing, pricing.getAddress().getPort(), toDatabase, databasePort, urlOf(shop)));

            assertThat(Seawall.commandLine()
                            .execute(
                                    "drill",
                                    plan.toString(),
                                    "--json",
                                    folder + "/drill.json",
                                    "--html",
                                    folder + "/drill.html"))
                    .isZero();
        }
    }
}
