package dev.seawall.spi.server;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Priority;
import dev.seawall.internal.Require;
import dev.seawall.internal.route.RoutePattern;
import dev.seawall.internal.route.RouteTable;
import dev.seawall.internal.route.RouteTable.Route;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.WorkScope;
import dev.seawall.spi.http.HeaderNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides each request's route, priority and deadline. The route's settings come first, then the user's functions, and
 * then what a trusted caller says. Each step may replace the priority, and can only shorten the deadline.
 *
 * @param <R> the server's own type of request, which the user's functions are given
 */
public final class AdmissionRules<R> {
    private record Rule(
            @Nullable Priority priority, @Nullable Duration deadline, boolean exempt) {}

    private static final Rule UNLISTED = new Rule(null, null, false);
    private static final Rule EXEMPT = new Rule(null, null, true);

    private final LoadShedder shedder;
    private final @Nullable Duration defaultDeadline;
    private final Function<R, @Nullable Priority> priorityBy;
    private final Function<R, @Nullable Duration> deadlineBy;
    private final Function<R, @Nullable String> routeBy;
    private final Predicate<R> trusted;
    private final @Nullable Health health;
    private final RouteTable<Rule> routes;
    private final Map<String, Rule> methods;

    private AdmissionRules(Builder<R> builder) {
        shedder = builder.shedder;
        defaultDeadline = builder.defaultDeadline;
        priorityBy = builder.priorityBy;
        deadlineBy = builder.deadlineBy;
        routeBy = builder.routeBy;
        trusted = builder.trusted;
        health = builder.health;
        routes = new RouteTable<>(builder.routes, UNLISTED);
        methods = Map.copyOf(builder.methods);
    }

    /** Starts rules that admit requests through {@code shedder}. */
    public static <R> Builder<R> builder(LoadShedder shedder) {
        return new Builder<>(requireNonNull(shedder, "shedder"));
    }

    /** Returns the segments of a path that the server has already decoded and normalized. */
    public static String[] segmentsOf(String path) {
        return RoutePattern.split(path);
    }

    /**
     * Begins an HTTP request, or returns null if its route is exempt.
     *
     * @param outer the context to narrow, which on an event loop is {@link CallContext#empty()}
     */
    public @Nullable IncomingRequest beginHttp(
            R request, String method, String[] path, UnaryOperator<@Nullable String> header, CallContext outer) {
        Route<Rule> route = routes.find(method, path);
        if (route.settings().exempt()) {
            return null;
        }
        CallContext context = ownContext(request, route.settings(), defaultDeadline, outer);
        if (trusted.test(request)) {
            context = withCallers(context, header.apply(HeaderNames.PRIORITY), CallerHeaders.timeout(header));
        }
        String given = routeBy.apply(request);
        String name = given == null ? routes.nameOf(route, method, path) : given;
        return new IncomingRequest(shedder, health, name, context, WorkScope.forRequest());
    }

    /**
     * Begins a call to a named method, as in gRPC, or returns null if the method is exempt. The method is its route, and
     * its scope can be cancelled.
     *
     * @param isStream whether the default deadline is left out, because the call may rightly last
     */
    public @Nullable IncomingRequest beginRpc(
            R request,
            String method,
            boolean isStream,
            @Nullable String callersPriority,
            @Nullable Duration callersTimeout) {
        Rule rule = methods.getOrDefault(method, UNLISTED);
        if (rule.exempt()) {
            return null;
        }
        CallContext context = ownContext(request, rule, isStream ? null : defaultDeadline, CallContext.empty());
        if (trusted.test(request)) {
            context = withCallers(context, callersPriority, callersTimeout);
        }
        return new IncomingRequest(
                shedder, health, method, context, WorkScope.forRequest().openCancellable());
    }

    private CallContext ownContext(R request, Rule rule, @Nullable Duration byDefault, CallContext outer) {
        CallContext context = narrow(outer, rule.priority(), rule.deadline() == null ? byDefault : rule.deadline());
        return narrow(context, priorityBy.apply(request), deadlineBy.apply(request));
    }

    private static CallContext narrow(CallContext context, @Nullable Priority priority, @Nullable Duration deadline) {
        CallContext ranked = priority == null ? context : context.withPriority(priority);
        return deadline == null ? ranked : ranked.withRouteTimeout(deadline);
    }

    /** A caller's timeout is not a route's timeout, or a caller in a hurry could open a breaker for everyone. */
    private static CallContext withCallers(CallContext context, @Nullable String priority, @Nullable Duration timeout) {
        CallContext ranked = narrow(context, CallerHeaders.priority(priority), null);
        return timeout == null ? ranked : ranked.withTimeout(timeout);
    }

    /** The settings, which an adapter offers to its user through a builder of its own. None is required. */
    public static final class Builder<R> {
        private final LoadShedder shedder;
        private final List<Route<Rule>> routes = new ArrayList<>();
        private final Map<String, Rule> methods = new HashMap<>();
        private @Nullable Duration defaultDeadline;
        private Function<R, @Nullable Priority> priorityBy = request -> null;
        private Function<R, @Nullable Duration> deadlineBy = request -> null;
        private Function<R, @Nullable String> routeBy = request -> null;
        private Predicate<R> trusted = request -> false;
        private @Nullable Health health;

        private Builder(LoadShedder shedder) {
            this.shedder = shedder;
        }

        /** Adds an HTTP route, such as {@code POST /orders/{id}}. It throws if that is not valid, or an earlier one hides it. */
        public void route(String pattern, Priority priority, @Nullable Duration deadline) {
            addRoute(pattern, rule(pattern, priority, deadline));
        }

        /** Like {@link #route}, for requests that pass untouched. */
        public void exemptRoute(String pattern) {
            addRoute(pattern, EXEMPT);
        }

        /** Adds a method for {@link #beginRpc}. It throws if the method has been named before. */
        public void method(String name, Priority priority, @Nullable Duration deadline) {
            addMethod(name, rule(name, priority, deadline));
        }

        /** Like {@link #method}, for calls that pass untouched. */
        public void exemptMethod(String name) {
            addMethod(name, EXEMPT);
        }

        private static Rule rule(String name, Priority priority, @Nullable Duration deadline) {
            if (deadline != null) {
                Require.positive(deadline, "The deadline of '" + name + "'");
            }
            return new Rule(requireNonNull(priority, "priority"), deadline, false);
        }

        private void addRoute(String pattern, Rule rule) {
            Route<Rule> route = new Route<>(new RoutePattern(pattern), rule);
            route.requireReachableAfter(routes);
            routes.add(route);
        }

        private void addMethod(String name, Rule rule) {
            if (methods.putIfAbsent(name, rule) != null) {
                throw new IllegalArgumentException(
                        "The method '" + name + "' is named twice; remove one of its settings");
            }
        }

        /** Sets the deadline of the routes and methods that have none. */
        public void defaultDeadline(Duration deadline) {
            Require.positive(deadline, "defaultDeadline");
            defaultDeadline = deadline;
        }

        /** Lets a function replace the priority, or return null to keep it. */
        public void priorityBy(Function<R, @Nullable Priority> function) {
            priorityBy = requireNonNull(function, "priorityBy");
        }

        /** Lets a function shorten the deadline, or return null to keep it. */
        public void deadlineBy(Function<R, @Nullable Duration> function) {
            deadlineBy = requireNonNull(function, "deadlineBy");
        }

        /** Lets a function name an HTTP request's route, or return null to go by its path. */
        public void routeBy(Function<R, @Nullable String> function) {
            routeBy = requireNonNull(function, "routeBy");
        }

        /** Says whose priority and timeout are honoured; by default nobody's. */
        public void trust(Predicate<R> caller) {
            trusted = requireNonNull(caller, "trust");
        }

        /** Makes {@link Health#drain()} wait for the requests. */
        public void health(Health processHealth) {
            health = requireNonNull(processHealth, "health");
        }

        /** Returns new rules with these settings. */
        public AdmissionRules<R> build() {
            return new AdmissionRules<>(this);
        }
    }
}
