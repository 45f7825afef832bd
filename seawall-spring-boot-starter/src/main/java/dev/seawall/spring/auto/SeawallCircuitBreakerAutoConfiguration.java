package dev.seawall.spring.auto;

import dev.seawall.Operation;
import dev.seawall.spring.auto.cloud.BlockingBreakers;
import dev.seawall.spring.auto.cloud.GatewayBreakerFilters;
import dev.seawall.spring.auto.cloud.ReactiveBreakers;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.http.HttpDependencies;
import feign.Feign;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.gateway.filter.factory.FallbackHeadersGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.reactive.DispatcherHandler;
import reactor.core.publisher.Mono;

/** Implements Spring Cloud CircuitBreaker with the guards, unless the application has another implementation. */
@AutoConfiguration(
        after = SeawallAutoConfiguration.class,
        afterName = {
            "org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.resilience4j.ReactiveResilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.springretry.SpringRetryAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.retry.FrameworkRetryAutoConfiguration"
        },
        beforeName = "org.springframework.cloud.openfeign.FeignAutoConfiguration")
@ConditionalOnClass(CircuitBreakerFactory.class)
@ConditionalOnBean(Dependencies.class)
public final class SeawallCircuitBreakerAutoConfiguration {
    SeawallCircuitBreakerAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(CircuitBreakerFactory.class)
    static final class Blocking {
        @Bean
        BlockingBreakers seawallCircuitBreakerFactory(Dependencies dependencies) {
            return new BlockingBreakers(dependencies);
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass(CircuitBreakerNameResolver.class)
        @ConditionalOnMissingBean(CircuitBreakerFactory.class)
        static final class ForFeign {
            /** Spring Cloud's own id for a method counts if it is declared. Otherwise all of a client's calls have one guard. */
            @Bean
            @ConditionalOnMissingBean
            CircuitBreakerNameResolver seawallCircuitBreakerNames(Dependencies dependencies, HttpDependencies http) {
                return (client, target, method) -> Stream.of(
                                Feign.configKey(target.type(), method).replaceAll("[^a-zA-Z0-9]", ""), client)
                        .map(dependencies::named)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .or(() -> Optional.ofNullable(
                                http.nameFor(target.name(), dev.seawall.internal.Urls.parse(target.url()))))
                        .orElse(client);
            }
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(Mono.class)
    @ConditionalOnMissingBean(ReactiveCircuitBreakerFactory.class)
    static final class Reactive {
        @Bean
        ReactiveBreakers seawallReactiveCircuitBreakerFactory(Dependencies dependencies) {
            return new ReactiveBreakers(dependencies, Operation.builder().build());
        }

        /** The gateway makes these only for Resilience4j. */
        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass({SpringCloudCircuitBreakerFilterFactory.class, DispatcherHandler.class})
        @ConditionalOnMissingBean(ReactiveCircuitBreakerFactory.class)
        static final class ForTheGateway {
            @Bean
            GatewayBreakerFilters seawallCircuitBreakerFilterFactory(
                    Dependencies dependencies, ObjectProvider<DispatcherHandler> dispatcher) {
                return new GatewayBreakerFilters(dependencies, dispatcher);
            }

            @Bean
            @ConditionalOnMissingBean
            FallbackHeadersGatewayFilterFactory fallbackHeadersGatewayFilterFactory() {
                return new FallbackHeadersGatewayFilterFactory();
            }
        }
    }
}
