package dev.seawall.spring.auto.cloud;

import dev.seawall.CallTimeoutException;
import dev.seawall.GuardException;
import dev.seawall.spring.auto.common.Dependencies;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** The gateway's {@code CircuitBreaker} filter, with the statuses that it gives under Resilience4j. */
public final class GatewayBreakerFilters extends SpringCloudCircuitBreakerFilterFactory {
    public GatewayBreakerFilters(Dependencies dependencies, ObjectProvider<DispatcherHandler> dispatcher) {
        super(new ReactiveBreakers(dependencies, BreakerIds.ONCE), dispatcher);
    }

    @Override
    protected Mono<Void> handleErrorWithoutFallback(Throwable failure, boolean resumeWithoutError) {
        if (failure instanceof GuardException) {
            HttpStatus status = failure instanceof CallTimeoutException
                    ? HttpStatus.GATEWAY_TIMEOUT
                    : HttpStatus.SERVICE_UNAVAILABLE;
            return Mono.error(new ResponseStatusException(status, null, failure));
        }
        return resumeWithoutError ? Mono.empty() : Mono.error(failure);
    }
}
