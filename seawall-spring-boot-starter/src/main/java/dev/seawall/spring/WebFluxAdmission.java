package dev.seawall.spring;

import dev.seawall.Priority;
import dev.seawall.spi.server.AdmissionRules;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;

/**
 * The settings of admission in WebFlux that depend on the request. Set them in a bean of type
 * {@code Consumer<WebFluxAdmission>}. The functions run on an event loop, so they must not block.
 *
 * <p>They see every request, trusted or not, so read only headers that your own gateway sets. The bean alone does not
 * turn admission on.
 */
public final class WebFluxAdmission {
    private final AdmissionRules.Builder<ServerWebExchange> rules;

    /** The starter makes one for each such bean. */
    public WebFluxAdmission(AdmissionRules.Builder<ServerWebExchange> rules) {
        this.rules = rules;
    }

    /** Lets a function replace the route's priority, or return null to keep it. */
    public WebFluxAdmission priorityBy(Function<ServerWebExchange, @Nullable Priority> function) {
        rules.priorityBy(function);
        return this;
    }

    /** Lets a function shorten the route's deadline, or return null to keep it. Do not let a client pick the result. */
    public WebFluxAdmission deadlineBy(Function<ServerWebExchange, @Nullable Duration> function) {
        rules.deadlineBy(function);
        return this;
    }

    /** Lets a function name the kind of work that a request is, or return null to go by its path. */
    public WebFluxAdmission routeBy(Function<ServerWebExchange, @Nullable String> function) {
        rules.routeBy(function);
        return this;
    }
}
