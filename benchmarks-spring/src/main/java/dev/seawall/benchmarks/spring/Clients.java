package dev.seawall.benchmarks.spring;

import dev.seawall.benchmarks.Comparison;
import dev.seawall.benchmarks.Targets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.http.client.HttpClientAutoConfiguration;
import org.springframework.boot.autoconfigure.http.client.reactive.ClientHttpConnectorAutoConfiguration;
import org.springframework.boot.autoconfigure.web.client.RestClientAutoConfiguration;
import org.springframework.boot.autoconfigure.web.client.RestTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.function.client.WebClientAutoConfiguration;
import org.springframework.boot.web.client.RestTemplateBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Spring's HTTP clients on each library, with and without a declared dependency. The server is Spring MVC in the same JVM. */
final class Clients {
    @RestController
    static class Server {
        private final byte[] small = new byte[2];
        private final byte[] large = new byte[100_000];

        @GetMapping("/{size}")
        public byte[] page(@PathVariable("size") String size) {
            return size.equals("small") ? small : large;
        }
    }

    @ImportAutoConfiguration({
        HttpClientAutoConfiguration.class,
        RestClientAutoConfiguration.class,
        RestTemplateAutoConfiguration.class,
        ClientHttpConnectorAutoConfiguration.class,
        WebClientAutoConfiguration.class
    })
    static class Caller {}

    private Clients() {}

    static void run(Targets targets) throws Exception {
        Map<String, BiFunction<ApplicationContext, String, Callable<?>>> clients = new LinkedHashMap<>();
        clients.put("RestClient on jdk", Clients::restClient);
        clients.put("RestClient on http-components", Clients::restClient);
        clients.put("RestClient on reactor", Clients::restClient);
        clients.put("RestTemplate on simple", Clients::restTemplate);
        clients.put("WebClient on reactor", Clients::webClient);
        try (var server = Applications.of(WebApplicationType.SERVLET, Server.class)
                .properties("server.tomcat.max-keep-alive-requests=-1")
                .run()) {
            String url = "http://127.0.0.1:" + Applications.portOf(server) + "/";
            for (var client : clients.entrySet()) {
                if (!client.getKey().contains(System.getProperty("only", ""))) {
                    continue;
                }
                String library = "spring.http.client.factory=" + client.getKey().replaceFirst(".* ", "");
                try (var bare = Applications.startWithoutSeawall(Caller.class, library);
                        var guarded = Applications.start(
                                Caller.class,
                                library,
                                "seawall.dependencies.server.url=" + url,
                                "seawall.dependencies.server.timeout=10s")) {
                    for (String size : new String[] {"small", "large"}) {
                        targets.atLeast(
                                client.getKey() + ", " + size + ", over bare",
                                Comparison.ofCalls(
                                        4,
                                        client.getValue().apply(guarded, url + size),
                                        client.getValue().apply(bare, url + size)),
                                0.96);
                    }
                }
            }
        }
    }

    private static Callable<?> restClient(ApplicationContext application, String url) {
        RestClient client = application.getBean(RestClient.Builder.class).build();
        return () -> client.get().uri(url).retrieve().body(byte[].class);
    }

    private static Callable<?> restTemplate(ApplicationContext application, String url) {
        RestTemplate client = application.getBean(RestTemplateBuilder.class).build();
        return () -> client.getForObject(url, byte[].class);
    }

    private static Callable<?> webClient(ApplicationContext application, String url) {
        WebClient client = application.getBean(WebClient.Builder.class).build();
        return () -> client.get().uri(url).retrieve().bodyToMono(byte[].class).block();
    }
}
