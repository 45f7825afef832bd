package dev.seawall;

import dev.seawall.internal.AttemptInterceptor;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.call.ScopeNode;
import dev.seawall.internal.driver.ThreadState;
import dev.seawall.internal.replica.ReplicaSet;
import dev.seawall.internal.replica.ReplicaUse;
import dev.seawall.internal.strategy.BreakerState;
import dev.seawall.internal.strategy.RateWindow;
import dev.seawall.internal.strategy.SharedQuota;
import org.jspecify.annotations.Nullable;

/** Lets Seawall's other modules reach what is private to this package. */
final class CoreBridge extends CoreAccess {
    @Override
    public RateLimit shared(RateLimit rateLimit, SharedQuota quota) {
        RateWindow.Settings own = rateLimit.window.settings();
        return new RateLimit(new RateWindow.Settings(own.calls(), own.period(), own.maxWait(), quota, false));
    }

    @Override
    public boolean learnsQuota(Guard guard) {
        RateWindow limit = guard.state.settings.rateLimit();
        return limit != null && limit.settings().learned();
    }

    @Override
    public ReplicaSet replicasOf(Guard guard) {
        return guard.state.replicas;
    }

    @Override
    public void switchOff(Guard guard, boolean off) {
        guard.state.offForTheFleet = off;
    }

    @Override
    public void force(CircuitBreaker breaker, CircuitBreaker.@Nullable State state) {
        BreakerState own = breaker.state;
        if (state == null) {
            own.reset();
        } else {
            own.force(state);
        }
        TimeSource.system().runAt(TimeSource.system().nanoTime(), own.changes::tell);
    }

    @Override
    public Registration intercept(Guard guard, AttemptInterceptor interceptor) {
        return guard.state.intercept(interceptor);
    }

    @Override
    public @Nullable ReplicaUse currentReplicaUse() {
        ScopeNode scope = ThreadState.current().context().scope;
        ScopeNode attempt = scope == null ? null : scope.find(each -> each.replicaUse != null);
        return attempt == null ? null : attempt.replicaUse;
    }
}
