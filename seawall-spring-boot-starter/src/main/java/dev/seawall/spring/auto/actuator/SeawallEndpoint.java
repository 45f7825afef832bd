package dev.seawall.spring.auto.actuator;

import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.SharedState;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.internal.Nanos;
import dev.seawall.internal.access.CoreAccess;
import dev.seawall.spring.auto.common.Dependencies;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;

/** The guards, the shedder and the findings. It changes nothing unless its access is made unrestricted. */
@Endpoint(id = "seawall", defaultAccess = Access.READ_ONLY)
final class SeawallEndpoint {
    private final SeawallConfig config;
    private final Dependencies dependencies;

    private final EndpointViews views;

    SeawallEndpoint(Dependencies dependencies, ListableBeanFactory beans) {
        this.views = new EndpointViews(dependencies, beans);
        this.dependencies = dependencies;
        this.config = dependencies.config;
    }

    @ReadOperation
    public Map<String, Object> everything() {
        return views.everything();
    }

    @ReadOperation
    public @Nullable Map<String, Object> dependency(@Selector String name) {
        return views.dependency(name);
    }

    @WriteOperation
    @SuppressWarnings("deprecation") // Boot 3 knows an optional parameter only by Spring's own annotation
    public synchronized @Nullable Map<String, Object> change(
            @Selector String name,
            String action,
            @org.springframework.lang.Nullable String timeout,
            @org.springframework.lang.Nullable String scope,
            @org.springframework.lang.Nullable String replica) {
        if (!config.dependencies().contains(name)) {
            throw refusal("No dependency has that name");
        }
        Guard guard = config.guard(name);
        Optional<SharedState> fleet = fleetFor(action, scope);
        boolean forAll = fleet.isPresent() && switchForAll(fleet.get(), guard, action);
        switch (action) {
            case "disable", "force-open", "force-closed" -> {
                if (fleet.isEmpty()) { // or removing the fleet's switch would leave this one instance behind
                    switchHere(guard, action);
                }
            }
            case "enable" -> {
                setEnabled(name, true);
                CoreAccess.get().switchOff(guard, false); // the only way while Redis is down
            }
            case "reset" -> breakerOf(guard).reset();
            case "timeout" -> setTimeout(name, timeout);
            case "take-out", "put-back" -> switchReplica(guard, replica, action.equals("take-out"));
            default ->
                throw refusal(
                        "The action must be disable, enable, force-open, force-closed, reset, timeout, take-out or put-back");
        }
        String effect = switch (action) {
            case "disable" ->
                ". Every call is now refused; to let every call past the breaker, use enable and then force-closed";
            case "timeout" -> ". It is now " + Nanos.describe(Nanos.of(guard.timeout()));
            default -> "";
        };
        Dependencies.LOG.log(
                System.Logger.Level.WARNING,
                "Through the actuator: " + action + " '" + name + "'" + (forAll ? " in all instances" : "") + effect);
        return dependency(name);
    }

    /** Empty if the action is for this instance alone. */
    private Optional<SharedState> fleetFor(String action, @Nullable String scope) {
        if (scope != null && !List.of("instance", "all").contains(scope)) {
            throw refusal("The scope must be instance or all");
        }
        Optional<SharedState> fleet = dependencies
                .guards
                .sharedState()
                .filter(unused -> !List.of("timeout", "take-out", "put-back").contains(action));
        if (fleet.isEmpty() && "all".equals(scope)) {
            throw refusal("Only the switches reach all instances, and only with seawall.shared-state.redis");
        }
        return fleet.filter(unused -> !"instance".equals(scope));
    }

    /** Returns false if the fleet has no switch that this action changes. */
    private static boolean switchForAll(SharedState fleet, Guard guard, String action) {
        if (List.of("force-open", "force-closed", "reset").contains(action)) {
            breakerOf(guard);
        }
        String now = fleet.switchOf(guard.name()).orElse("");
        if (now.equals(SharedState.OFF) && action.startsWith("force-")) {
            throw refusal("It is disabled in all instances, and this would undo that. Enable it first");
        }
        try {
            if (action.equals("disable")) {
                fleet.setSwitch(guard.name(), SharedState.OFF);
            } else if (action.equals("force-open") || action.equals("force-closed")) {
                fleet.setSwitch(
                        guard.name(),
                        action.equals("force-open") ? SharedState.FORCED_OPEN : SharedState.FORCED_CLOSED);
            } else if (action.equals(now.equals(SharedState.OFF) ? "enable" : "reset") && !now.isEmpty()) {
                fleet.setSwitch(guard.name(), null);
            } else {
                return false;
            }
            return true;
        } catch (IOException e) {
            throw refusal(e.getMessage() + ". To change this instance alone, add \"scope\": \"instance\"");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw refusal("Interrupted before Redis had answered");
        }
    }

    private void switchHere(Guard guard, String action) {
        switch (action) {
            case "disable" -> setEnabled(guard.name(), false);
            case "force-open" -> breakerOf(guard).forceOpen();
            default -> breakerOf(guard).forceClosed();
        }
    }

    private static void switchReplica(Guard guard, @Nullable String replica, boolean out) {
        if (replica == null) {
            throw refusal("Give the replica's address, such as 10.0.0.1:8080");
        }
        try {
            if (out) {
                guard.takeOut(replica);
            } else {
                guard.putBack(replica);
            }
        } catch (IllegalArgumentException e) {
            throw refusal(String.valueOf(e.getMessage()));
        }
    }

    private void setTimeout(String name, @Nullable String timeout) {
        if (timeout == null) {
            throw refusal("Give a timeout, such as 2s, or 'declared' for the one in the settings");
        }
        try {
            dependencies.guards.setTimeout(name, timeout.equals("declared") ? null : Scalars.positiveDuration(timeout));
        } catch (UnusableInput | IllegalArgumentException e) {
            throw refusal(String.valueOf(e.getMessage()));
        }
    }

    private void setEnabled(String name, boolean enabled) {
        try {
            dependencies.guards.setEnabled(name, enabled);
        } catch (UnusableInput e) {
            throw refusal(String.valueOf(e.getMessage()));
        }
    }

    private static CircuitBreaker breakerOf(Guard guard) {
        return guard.breaker().orElseThrow(() -> refusal("That dependency has no breaker"));
    }

    private static InvalidEndpointRequestException refusal(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}
