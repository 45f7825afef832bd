package dev.seawall.cli.drill;

import dev.seawall.test.FaultProxy;
import java.util.List;

/** One experiment's fault, and the proxies that it strikes: all of a dependency's, or that of one replica. */
record Strike(Plan.Dependency dependency, PlannedFault fault, List<FaultProxy> proxies) {
    boolean sparesReplicas() {
        return proxies.size() < dependency.replicas().size();
    }

    String subject() {
        return dependency.name()
                + (sparesReplicas() ? " (1 of " + dependency.replicas().size() + ")" : "");
    }

    long count() {
        return proxies.stream().mapToLong(FaultProxy::strikes).sum();
    }

    void begin() {
        proxies.forEach(proxy -> proxy.inject(fault.fault()));
    }

    void end() {
        proxies.forEach(FaultProxy::heal);
    }
}
