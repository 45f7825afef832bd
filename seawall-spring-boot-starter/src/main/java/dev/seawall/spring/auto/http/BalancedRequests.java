package dev.seawall.spring.auto.http;

import java.net.URI;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestTransformer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.client.support.HttpRequestWrapper;

/** Notes on a request the name that the load balancer has just replaced, and how to get another instance. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class BalancedRequests implements LoadBalancerRequestTransformer {
    private final ObjectProvider<LoadBalancerClient> balancer;

    BalancedRequests(ObjectProvider<LoadBalancerClient> balancer) {
        this.balancer = balancer;
    }

    @Override
    public org.springframework.http.HttpRequest transformRequest(
            org.springframework.http.HttpRequest request, ServiceInstance instance) {
        if (request instanceof HttpRequestWrapper balanced) {
            URI named = balanced.getRequest().getURI();
            Proposal proposal = Proposal.take(instance);
            request.getAttributes()
                    .put(GuardedRequest.Balanced.ATTRIBUTE, new GuardedRequest.Balanced(named, (first, isFirst) -> {
                        ServiceInstance next = proposal != null
                                ? proposal.forAttempt()
                                : isFirst ? null : balancer.getObject().choose(named.getHost());
                        return next == null || next.equals(instance)
                                ? first
                                : balancer.getObject().reconstructURI(next, first);
                    }));
        }
        return request;
    }
}
