package dev.seawall.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.PartState;
import dev.seawall.config.SeawallConfig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClient;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Replicas from Spring Cloud's load balancer, with its own retry on, and from the settings. */
class ReplicasTest {
    private static final Backend FIRST = new Backend();
    private static final Backend SECOND = new Backend();
    private static final List<Socket> DEAD = new ArrayList<>();
    private static ConfigurableApplicationContext app;

    @FeignClient("feign")
    interface Payments {
        @PostMapping("/pay")
        String pay(String order);
    }

    static class OwnBalancer {
        @Bean
        RoundRobinLoadBalancer balancer(LoadBalancerClientFactory factory) {
            return new RoundRobinLoadBalancer(factory.getLazyProvider("own", ServiceInstanceListSupplier.class), "own");
        }
    }

    static class ByHint {
        @Bean
        ServiceInstanceListSupplier instances(ConfigurableApplicationContext context) {
            return ServiceInstanceListSupplier.builder()
                    .withDiscoveryClient()
                    .withHints()
                    .build(context);
        }
    }

    @EnableFeignClients(clients = Payments.class)
    @LoadBalancerClients({
        @LoadBalancerClient(name = "own", configuration = OwnBalancer.class),
        @LoadBalancerClient(name = "hinted", configuration = ByHint.class)
    })
    static class Clients {
        @Bean
        @LoadBalanced
        RestTemplate template() {
            return new RestTemplate();
        }

        @Bean
        @LoadBalanced
        RestClient.Builder rest() {
            return RestClient.builder();
        }

        @Bean
        @LoadBalanced
        WebClient.Builder web() {
            return WebClient.builder();
        }

        @Bean
        RestClient plain() {
            return RestClient.create();
        }
    }

    private static String dead() throws Exception {
        Socket notListening = new Socket();
        notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        DEAD.add(notListening);
        return "http://127.0.0.1:" + notListening.getLocalPort();
    }

    @BeforeAll
    static void start() throws Exception {
        List<String> properties = new ArrayList<>();
        List<String> threeOfFourDead = List.of(dead(), dead(), FIRST.url(), dead());
        Map<String, List<String>> services = Map.of(
                "template", threeOfFourDead,
                "rest", threeOfFourDead,
                "web", threeOfFourDead,
                "feign", threeOfFourDead,
                "own", List.of(FIRST.url(), SECOND.url()),
                "hinted", List.of(FIRST.url(), dead(), SECOND.url()));
        String instances = "spring.cloud.discovery.client.simple.instances.";
        services.forEach((service, urls) -> {
            properties.add("seawall.dependencies." + service + ".timeout=1m");
            for (int index = 0; index < urls.size(); index++) {
                properties.add(instances + service + "[" + index + "].uri=" + urls.get(index));
                properties.add(
                        instances + service + "[" + index + "].metadata.hint=" + (index == 0 ? "blue" : "green"));
            }
        });
        app = Apps.with(Clients.class)
                .web(WebApplicationType.SERVLET)
                .properties(properties.toArray(String[]::new))
                .properties(
                        "spring.cloud.loadbalancer.retry.enabled=true",
                        "spring.cloud.loadbalancer.retry.retryable-status-codes=503",
                        "management.endpoints.web.exposure.include=seawall",
                        "management.endpoint.seawall.access=unrestricted",
                        "seawall.dependencies.own.retry.attempts=2",
                        "seawall.dependencies.own.retry.backoff=0ms",
                        "seawall.dependencies.own.idempotent=false",
                        "seawall.dependencies.listed.timeout=1m",
                        "seawall.dependencies.listed.url=http://localhost:1",
                        "seawall.dependencies.listed.replicas=" + FIRST.url() + "," + SECOND.url())
                .run();
    }

    @AfterAll
    static void stop() throws Exception {
        app.close();
        FIRST.close();
        SECOND.close();
        for (Socket socket : DEAD) {
            socket.close();
        }
    }

    @AfterEach
    void heal() {
        FIRST.isDown = false;
        FIRST.clear();
        SECOND.clear();
    }

    private static List<PartState> replicasOf(String service) {
        return app.getBean(SeawallConfig.class).guard(service).replicas();
    }

    private static RestClient balanced() {
        return app.getBean("rest", RestClient.Builder.class).build();
    }

    @ParameterizedTest
    @ValueSource(strings = {"template", "rest", "web", "feign"})
    void withThreeOfFourInstancesDeadEveryPostIsDoneOnce(String service) {
        String url = "http://" + service + "/pay";
        for (int call = 0; call < 60; call++) {
            String order = "order " + call;
            assertThat(
                            switch (service) {
                                case "template" ->
                                    app.getBean(RestTemplate.class).postForObject(url, order, String.class);
                                case "rest" ->
                                    balanced()
                                            .post()
                                            .uri(url)
                                            .body(order)
                                            .retrieve()
                                            .body(String.class);
                                case "web" ->
                                    app.getBean("web", WebClient.Builder.class)
                                            .build()
                                            .post()
                                            .uri(url)
                                            .bodyValue(order)
                                            .retrieve()
                                            .bodyToMono(String.class)
                                            .block();
                                default -> app.getBean(Payments.class).pay(order);
                            })
                    .isEqualTo("ok");
        }

        assertThat(FIRST.requests).hasSize(60).doesNotHaveDuplicates();
        assertThat(replicasOf(service)).hasSize(4).anyMatch(PartState::isOut);
        assertThat(app.getBean(SeawallConfig.class).guard(service).stats().retryBudget())
                .isGreaterThanOrEqualTo(10);
    }

    @Test
    void everyAttemptKeepsToTheInstancesThatTheBalancersFiltersLeave() {
        for (int call = 0; call < 20; call++) {
            balanced()
                    .get()
                    .uri("http://hinted/tea")
                    .header("X-SC-LB-Hint", "green")
                    .retrieve()
                    .toBodilessEntity();
        }

        assertThat(FIRST.requests).isEmpty();
        assertThat(SECOND.requests).hasSize(20);
    }

    @Test
    void aBalancerThatTheApplicationDeclaresIsKeptWithItsOwnFailover() {
        Stream.generate(() -> balanced().get().uri("http://own/tea").retrieve().body(String.class))
                .limit(10)
                .forEach(answer -> assertThat(answer).isEqualTo("ok"));
        assertThat(FIRST.requests).hasSize(5);
        assertThat(replicasOf("own")).isEmpty();

        FIRST.isDown = true;
        for (int call = 0; call < 60; call++) { // far more failures than the guard's budget would retry
            assertThat(balanced().get().uri("http://own/tea").retrieve().body(String.class))
                    .isEqualTo("ok");
        }
    }

    @Test
    void anOperatorTakesAListedReplicaOutThroughTheEndpoint() throws Exception {
        String change = "{\"action\": \"%s\", \"replica\": \"%s\"}";
        String endpoint = "/actuator/seawall/listed";

        assertThat(Apps.send(app, endpoint, change.formatted("take-out", FIRST.url()))
                        .body())
                .contains(
                        "\"name\":\"" + FIRST.url() + "\",\"state\":\"taken-out\",\"since\":\"20",
                        "an operator has taken it out");
        for (int call = 0; call < 20; call++) {
            app.getBean(RestClient.class)
                    .get()
                    .uri("http://localhost:1/tea")
                    .retrieve()
                    .toBodilessEntity();
        }

        assertThat(SECOND.requests).hasSize(20);
        assertThat(Apps.send(app, endpoint, change.formatted("take-out", SECOND.url()))
                        .statusCode())
                .isEqualTo(400);
        assertThat(Apps.send(app, endpoint, change.formatted("put-back", FIRST.url()))
                        .body())
                .doesNotContain("taken-out");
    }
}
