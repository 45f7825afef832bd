package dev.seawall.servlet;

import dev.seawall.CallContext;
import dev.seawall.GuardException;
import dev.seawall.Priority;
import dev.seawall.internal.Require;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.AdmissionRules;
import dev.seawall.spi.server.IncomingRequest;
import dev.seawall.spi.server.Refusal;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each request a priority and a deadline, admits or sheds it, and attaches its {@link CallContext}. Map it to
 * {@code /*} for the {@code REQUEST} and {@code ASYNC} dispatches, with asynchronous support on.
 *
 * <p>A shed request gets 503 with {@code Retry-After}, and one that is out of time 504, each with a problem+json body.
 * So does a request whose handler lets a {@link GuardException} escape, wrapped or not. The filter does not
 * interrupt a blocking handler: the guards inside it obey the deadline.
 *
 * <p>Once all of the container's threads are taken, requests queue there, where priority means nothing. So the filter
 * measures the wait in Jetty's or Tomcat's queue. On another container it takes 200 threads and logs a warning; then
 * set {@code serverThreads}. It cannot see that queue, so there it sheds once nearly all threads have been taken for a
 * whole deadline. Virtual threads and asynchronous requests do not count as threads.
 */
public final class AdmissionFilter implements Filter {
    private static final String ADMITTED = AdmittedRequest.class.getName();

    private final AdmissionRules<HttpServletRequest> rules;
    private final @Nullable Health health;

    private final LoadShedder shedder;
    private final Filter aroundRefusals;
    private final int declaredThreads;
    /** Whether each servlet, by its name, is the one for probes. The container is slow to say. */
    private final Map<String, Boolean> probeServlets = new ConcurrentHashMap<>();

    /** Zero until the first request, which the container can be found from. */
    private volatile int serverThreads;

    private AdmissionFilter(Builder builder) {
        this.rules = builder.rules.build();
        this.health = builder.health;
        this.shedder = builder.shedder;
        this.aroundRefusals = builder.aroundRefusals;
        this.declaredThreads = builder.serverThreads;
    }

    /** Starts a filter that admits requests through {@code shedder}. */
    public static Builder builder(LoadShedder shedder) {
        return new Builder(shedder);
    }

    @Override
    public void doFilter(ServletRequest anyRequest, ServletResponse anyResponse, FilterChain chain)
            throws IOException, ServletException {
        if (anyRequest instanceof HttpServletRequest request && anyResponse instanceof HttpServletResponse response) {
            DispatcherType dispatch = request.getDispatcherType();
            Object admitted = request.getAttribute(ADMITTED);
            if (dispatch == DispatcherType.ASYNC && admitted instanceof AdmittedRequest admittedRequest) {
                admittedRequest.dispatch(request, admittedRequest.response.around(response), chain);
                return;
            }
            if (dispatch == DispatcherType.REQUEST && admitted == null && !isProbe(request)) {
                IncomingRequest incoming = rules.beginHttp(
                        request, request.getMethod(), segmentsOf(request), request::getHeader, CallContext.current());
                if (incoming != null) {
                    serve(request, response, chain, incoming);
                    return;
                }
            }
        }
        chain.doFilter(anyRequest, anyResponse);
    }

    private boolean isProbe(HttpServletRequest request) {
        String name = request.getHttpServletMapping().getServletName();
        return name != null
                && probeServlets.computeIfAbsent(name, first -> {
                    ServletRegistration servlet = request.getServletContext().getServletRegistration(name);
                    return servlet != null && ProbeServlet.class.getName().equals(servlet.getClassName());
                });
    }

    /** The path as the container decoded and normalized it, so that another spelling cannot borrow a priority. */
    static String[] segmentsOf(HttpServletRequest request) {
        String below = request.getPathInfo();
        return AdmissionRules.segmentsOf(below == null ? request.getServletPath() : request.getServletPath() + below);
    }

    private void serve(
            HttpServletRequest request, HttpServletResponse response, FilterChain chain, IncomingRequest incoming)
            throws IOException, ServletException {
        if (health != null && health.isDraining() && request.getProtocol().equals("HTTP/1.1")) {
            response.setHeader("Connection", "close"); // a kept connection would outlast the balancer's decision
        }
        if (serverThreads == 0) {
            askForThreads(request);
        }
        boolean isDispatched = false;
        try {
            if (admit(incoming, request, response)) {
                AdmittedRequest admittedRequest = new AdmittedRequest(incoming, response);
                request.setAttribute(ADMITTED, admittedRequest);
                isDispatched = true;
                admittedRequest.dispatch(request, admittedRequest.response, chain);
            }
        } finally {
            if (!isDispatched) {
                incoming.finish();
            }
        }
    }

    private synchronized void askForThreads(HttpServletRequest request) {
        if (serverThreads == 0) {
            serverThreads = ContainerThreads.watch(request, shedder, declaredThreads);
        }
    }

    /** Returns false once the request's refusal has been sent. */
    private boolean admit(IncomingRequest incoming, HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            incoming.admit(serverThreads);
            return true;
        } catch (GuardException | CancellationException refused) {
            // An interrupt here is the container stopping. The request never started, so it is shed too.
            aroundRefusals.doFilter(request, response, (sameRequest, sameResponse) -> {
                response.setHeader(HeaderNames.REFUSED_METHOD, request.getMethod());
                ProblemResponses.send(Refusal.ofAdmission(refused), response);
            });
            return false;
        }
    }

    /**
     * The settings of an {@link AdmissionFilter}. None is required.
     *
     * <p>A route is a path within the application, after an optional method: {@code POST /checkout}. {@code {name}}
     * stands for one segment, and a final {@code /**} or {@code /*} for the path and all below it. The first route that
     * matches applies, and one that an earlier route hides is refused.
     */
    public static final class Builder {
        private final AdmissionRules.Builder<HttpServletRequest> rules;
        private @Nullable Health health;
        private int serverThreads;

        private final LoadShedder shedder;
        private Filter aroundRefusals = (request, response, refusal) -> refusal.doFilter(request, response);

        private Builder(LoadShedder shedder) {
            this.shedder = shedder;
            rules = AdmissionRules.builder(shedder);
        }

        /** Gives a route's requests this priority, and the default deadline. */
        public Builder route(String route, Priority priority) {
            rules.route(route, priority, null);
            return this;
        }

        /** Gives a route's requests this priority, and this long from when they reach the filter. */
        public Builder route(String route, Priority priority, Duration deadline) {
            rules.route(route, priority, Objects.requireNonNull(deadline, "deadline"));
            return this;
        }

        /** Lets a route's requests pass untouched: never shed, timed or waited for. For metrics and endless streams. */
        public Builder exempt(String route) {
            rules.exemptRoute(route);
            return this;
        }

        /** Sets the deadline of requests whose route has none. By default they have none. */
        public Builder defaultDeadline(Duration deadline) {
            rules.defaultDeadline(deadline);
            return this;
        }

        /** Lets a function replace the route's priority, or return null to keep it. */
        public Builder priorityBy(Function<HttpServletRequest, @Nullable Priority> function) {
            rules.priorityBy(function);
            return this;
        }

        /**
         * Lets a function shorten the route's deadline, or return null to keep it. Breakers take it for the service's own
         * choice, so a client's wish belongs in a header of a {@link #trust trusted} caller instead.
         */
        public Builder deadlineBy(Function<HttpServletRequest, @Nullable Duration> function) {
            rules.deadlineBy(function);
            return this;
        }

        /**
         * Lets a function name the kind of work that a request is, or return null to go by its path. The shedder keeps figures
         * for each name, and sheds only those in trouble. Use it where one path serves many kinds, as in GraphQL.
         */
        public Builder routeBy(Function<HttpServletRequest, @Nullable String> function) {
            rules.routeBy(function);
            return this;
        }

        /**
         * Says whose priority and timeout headers are honoured; by default nobody's. A trusted caller's priority
         * replaces any other, and its timeout can only shorten the deadline.
         */
        public Builder trust(Predicate<HttpServletRequest> caller) {
            rules.trust(caller);
            return this;
        }

        /**
         * Sends each refusal through a filter that would otherwise come later, such as the application's CORS filter. A
         * browser can then read the refusal. Keep it quick: it runs while the server is overloaded.
         */
        public Builder aroundRefusals(Filter filter) {
            aroundRefusals = Objects.requireNonNull(filter, "aroundRefusals");
            return this;
        }

        /** Makes {@link Health#drain()} wait for this filter's requests. */
        public Builder health(Health processHealth) {
            rules.health(processHealth);
            health = processHealth;
            return this;
        }

        /**
         * Tells the filter how many threads the container has for requests, so that it can keep some free for
         * healthy pages and probes. By default it asks Jetty or Tomcat; if it gets no answer, it takes 200 and logs a
         * warning. Virtual threads are not limited.
         */
        public Builder serverThreads(int count) {
            serverThreads = Require.atLeast(1, count, "serverThreads");
            return this;
        }

        /** Returns a new filter with these settings. */
        public AdmissionFilter build() {
            return new AdmissionFilter(this);
        }
    }
}
