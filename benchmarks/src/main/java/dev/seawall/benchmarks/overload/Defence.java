package dev.seawall.benchmarks.overload;

import dev.seawall.Priority;
import dev.seawall.TimeSource;
import dev.seawall.servlet.AdmissionFilter;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.Admission;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;

/** The filter in front of a server's pages. */
enum Defence {
    /** With no setting but the deadline, if the traffic has one, and which pages are critical. */
    SEAWALL,
    /** In whichever set-up does best in a simulation of the same traffic. */
    NETFLIX,
    NONE;

    SimulatedServer.FilterFactory simulated(Traffic traffic, int threads) {
        return switch (this) {
            case SEAWALL -> SimulatedServer::seawall;
            case NETFLIX -> Netflix.bestFor(traffic, threads)::filter;
            case NONE -> SimulatedServer::none;
        };
    }

    Container.Running start(Container container, Traffic traffic) throws Exception {
        PageServlet pages = new PageServlet(traffic, container == Container.JETTY_ASYNC);
        Filter filter = this == SEAWALL
                ? seawall(traffic)
                : asFilter(
                        traffic,
                        simulated(traffic, container.threads())
                                .create(traffic, container.threads(), Runnable::run, TimeSource.system()));
        Container.Running running = container.start((classes, context) -> {
            if (this != NONE) {
                FilterRegistration.Dynamic admission = context.addFilter("admission", filter);
                admission.setAsyncSupported(true);
                admission.addMappingForUrlPatterns(
                        EnumSet.of(DispatcherType.REQUEST, DispatcherType.ASYNC), false, "/*");
            }
            ServletRegistration.Dynamic servlet = context.addServlet("pages", pages);
            servlet.setAsyncSupported(true);
            servlet.addMapping("/*");
        });
        return new Container.Running(running.port(), () -> {
            pages.stop();
            running.server().close();
        });
    }

    private static Filter seawall(Traffic traffic) {
        AdmissionFilter.Builder filter =
                AdmissionFilter.builder(LoadShedder.builder("api").build());
        traffic.pages().stream()
                .filter(Page::critical)
                .forEach(page -> filter.route("/" + page.name() + "/**", Priority.CRITICAL, Duration.ofMillis((long)
                        (1000 * traffic.patienceFor(page)))));
        if (traffic.deadline() != Traffic.Deadline.NONE) {
            filter.defaultDeadline(traffic.patienceAsDuration());
        }
        return filter.build();
    }

    /** For a limiter that never makes a request wait. */
    private static Filter asFilter(Traffic traffic, SimulatedServer.Filter limiter) {
        return (request, anyResponse, chain) -> {
            HttpServletResponse response = (HttpServletResponse) anyResponse;
            CompletableFuture<Admission> answer =
                    limiter.admit(PageServlet.pageOf(traffic, (HttpServletRequest) request));
            if (answer.isCompletedExceptionally()) {
                response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
                return;
            }
            Runnable end = () -> (response.getStatus() == HttpServletResponse.SC_OK
                            ? (Runnable) answer.join()::succeeded
                            : (Runnable) answer.join()::timedOut)
                    .run();
            try {
                chain.doFilter(request, response);
            } finally {
                if (request.isAsyncStarted()) {
                    request.getAsyncContext().addListener(new WhenComplete(end));
                } else {
                    end.run();
                }
            }
        };
    }

    private record WhenComplete(Runnable action) implements AsyncListener {
        @Override
        public void onComplete(AsyncEvent event) {
            action.run();
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}

        @Override
        public void onStartAsync(AsyncEvent event) {}
    }
}
