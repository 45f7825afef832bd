package dev.seawall.spring.auto.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.replica.ReplicaUse;
import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.RequestData;
import org.springframework.cloud.client.loadbalancer.RequestDataContext;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.SelectedInstanceCallback;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Mono;

/**
 * Lets a service's guard choose from Spring Cloud's list of its instances. Feign and {@code WebClient} ask it inside an attempt.
 * A blocking Spring client asks before the guard is entered, and gets a {@link Proposal} that the first attempt then takes.
 * A service with no guard keeps the round robin.
 */
final class ReplicaBalancer extends RoundRobinLoadBalancer {
    private final ObjectProvider<ServiceInstanceListSupplier> suppliers;
    private final String service;
    private final Supplier<HttpDependencies> dependencies;

    ReplicaBalancer(
            ObjectProvider<ServiceInstanceListSupplier> suppliers,
            String service,
            Supplier<HttpDependencies> dependencies) {
        super(suppliers, service);
        this.suppliers = suppliers;
        this.service = service;
        this.dependencies = dependencies;
    }

    @Override
    @SuppressWarnings("rawtypes") // as in the interface
    public Mono<Response<ServiceInstance>> choose(Request request) {
        ServiceInstanceListSupplier supplier = suppliers.getIfAvailable();
        RequestData sent =
                request.getContext() instanceof RequestDataContext context ? context.getClientRequest() : null;
        ReplicaUse use = attemptAt(sent);
        Guard guard = use != null || sent == null ? null : dependencies.get().guardOfBalanced(sent.getUrl());
        if (supplier == null || (use == null && guard == null)) {
            return super.choose(request);
        }
        AtomicReference<Proposal> place = use == null ? Proposal.awaitedByThisThread() : new AtomicReference<>();
        return supplier.get(request).next().map(instances -> {
            if (instances.isEmpty()) {
                return new EmptyResponse();
            }
            List<URI> addresses =
                    instances.stream().map(ServiceInstance::getUri).toList();
            URI address = use != null
                    ? use.among(addresses, null)
                    : CoreAccess.get().replicasOf(requireNonNull(guard)).propose(addresses);
            ServiceInstance chosen = instances.get(addresses.indexOf(address));
            place.set(new Proposal(instances, addresses, chosen));
            if (supplier instanceof SelectedInstanceCallback callback) {
                callback.selectedServiceInstance(chosen);
            }
            return new DefaultResponse(chosen);
        });
    }

    /** Returns the request's attempt. The one that this thread is in may be another's, such as a guarded method's around it. */
    private @Nullable ReplicaUse attemptAt(@Nullable RequestData sent) {
        if (sent != null
                && sent.getAttributes() != null
                && sent.getAttributes().get(ReplicaUse.class.getName()) instanceof ReplicaUse own) {
            return own;
        }
        ReplicaUse use = dependencies.get().hasAny() ? CoreAccess.get().currentReplicaUse() : null;
        Supplier<URI> target = use == null ? null : use.target;
        return target != null && service.equalsIgnoreCase(target.get().getHost()) ? use : null;
    }
}
