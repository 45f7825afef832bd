package dev.seawall.benchmarks.partial;

import dev.seawall.internal.Causes;
import dev.seawall.internal.Daemons;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties;
import org.springframework.cloud.loadbalancer.core.HealthCheckServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.cloud.loadbalancer.support.ServiceInstanceListSuppliers;
import org.springframework.cloud.loadbalancer.support.SimpleObjectProvider;
import reactor.core.publisher.Mono;

/**
 * Spring Cloud LoadBalancer with Resilience4j, set up as well as we could: a health check every second where there are several
 * replicas, a quick breaker for each, and a retry at once on the next. A POST is retried only if it was never sent.
 */
final class SpringCloudCaller implements Caller {
    private final HttpClient client = Caller.newClient();
    private final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor(new Daemons("peer"));
    private final RoundRobinLoadBalancer balancer;
    private final HealthCheckServiceInstanceListSupplier healthy;
    private final CircuitBreakerRegistry breakers = CircuitBreakerRegistry.of(CircuitBreakerConfig.custom()
            .slidingWindowSize(10)
            .minimumNumberOfCalls(5)
            .waitDurationInOpenState(Duration.ofSeconds(5))
            .permittedNumberOfCallsInHalfOpenState(1)
            .recordResult(status -> (Integer) status >= 500)
            .build());
    private final Retry ofGet;
    private final Retry ofPost;

    SpringCloudCaller(List<URI> replicas, boolean retries) {
        ServiceInstanceListSupplier listed = ServiceInstanceListSuppliers.from(
                "pricing",
                replicas.stream()
                        .map(uri -> new DefaultServiceInstance(
                                uri.toString(), "pricing", uri.getHost(), uri.getPort(), false))
                        .toArray(ServiceInstance[]::new));
        LoadBalancerClientsProperties settings = new LoadBalancerClientsProperties();
        settings.getHealthCheck().setInterval(Duration.ofSeconds(1));
        settings.getHealthCheck().setUpdateResultsList(false);
        healthy = new HealthCheckServiceInstanceListSupplier(
                listed,
                new LoadBalancerClientFactory(settings),
                (instance, path) -> Mono.fromFuture(Caller.send(
                                client,
                                Call.of("", "GET", Cluster.HEALTH)
                                        .to(instance.getUri())
                                        .timeout(TIMEOUT.dividedBy(2))))
                        .map(status -> status == 200)
                        .onErrorReturn(false));
        if (replicas.size() > 1) {
            healthy.afterPropertiesSet();
        }
        balancer = new RoundRobinLoadBalancer(
                new SimpleObjectProvider<>(replicas.size() > 1 ? healthy : listed), "pricing");
        int attempts = retries ? Math.max(3, replicas.size()) : 1;
        RetryConfig.Builder<Integer> atOnce =
                RetryConfig.<Integer>custom().maxAttempts(attempts).waitDuration(Duration.ofMillis(1));
        ofPost = Retry.of(
                "post", atOnce.retryOnException(SpringCloudCaller::wasNeverSent).build());
        ofGet = Retry.of(
                "get",
                atOnce.retryOnException(any -> true)
                        .retryOnResult(status -> status >= 500)
                        .build());
    }

    private static boolean wasNeverSent(Throwable failure) {
        return Causes.isFailureToConnect(failure) || Causes.find(failure, CallNotPermittedException.class) != null;
    }

    @Override
    public CompletableFuture<Integer> send(Call call) {
        return (call.method().equals("GET") ? ofGet : ofPost)
                .executeCompletionStage(timers, () -> attempt(call))
                .toCompletableFuture()
                .orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }

    private CompletionStage<Integer> attempt(Call call) {
        return balancer.choose().toFuture().thenCompose(chosen -> {
            ServiceInstance instance = chosen.getServer();
            return instance == null
                    ? CompletableFuture.failedFuture(new IllegalStateException("No instance is healthy"))
                    : breakers.circuitBreaker(instance.getUri().toString())
                            .executeCompletionStage(() -> Caller.send(
                                    client,
                                    call.to(instance.getUri())
                                            .header(
                                                    "Seawall-Priority",
                                                    call.priority().name())
                                            .timeout(TIMEOUT)));
        });
    }

    @Override
    public void close() {
        healthy.destroy();
        timers.shutdownNow();
    }
}
