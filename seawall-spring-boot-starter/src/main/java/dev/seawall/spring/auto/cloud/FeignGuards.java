package dev.seawall.spring.auto.cloud;

import dev.seawall.feign.GuardedFeign;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.http.HttpDependencies;
import feign.Capability;
import feign.Client;
import feign.Retryer;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Comes before other capabilities, whose wrappers would hide the client that a timeout must stop. Feign needs it public. */
@Order(Ordered.HIGHEST_PRECEDENCE)
public final class FeignGuards implements Capability {
    private final GuardedFeign guards;

    FeignGuards(Dependencies all, HttpDependencies dependencies) {
        guards = GuardedFeign.choosing(request -> {
            String around = FeignBreakerCall.join();
            try {
                return around != null
                        ? all.http(around)
                        : dependencies.guardFor(
                                request.requestTemplate().feignTarget().name(),
                                dev.seawall.internal.Urls.parse(request.url()));
            } catch (IOException refused) {
                throw new UncheckedIOException(refused.getMessage(), refused);
            }
        });
    }

    @Override
    public Client enrich(Client client) {
        return guards.enrich(client);
    }

    @Override
    public Retryer enrich(Retryer retryer) {
        return guards.enrich(retryer);
    }
}
