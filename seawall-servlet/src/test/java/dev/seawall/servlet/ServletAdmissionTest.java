package dev.seawall.servlet;

import dev.seawall.Priority;
import dev.seawall.lifecycle.Health;
import dev.seawall.shed.LoadShedder;
import dev.seawall.testadmission.HttpAdmissionSuite;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"Jetty", "Tomcat"})
class ServletAdmissionTest extends HttpAdmissionSuite {
    private static final LoadShedder SHEDDER =
            LoadShedder.builder("api").fixedLimit(1).maxQueued(0).build();
    private static TestServer server;

    ServletAdmissionTest(String container) {}

    @BeforeParameterizedClassInvocation
    static void start(String container) throws Exception {
        AdmissionFilter filter = AdmissionFilter.builder(SHEDDER)
                .route("/pay", Priority.HIGH, PAY_DEADLINE)
                .exempt("/metrics")
                .defaultDeadline(DEFAULT_DEADLINE)
                .trust(request -> request.getHeader("inside") != null)
                .priorityBy(request -> request.getHeader("batch") == null ? null : Priority.LOW)
                .deadlineBy(request -> request.getHeader("batch") == null ? null : Duration.ofMinutes(10))
                .routeBy(request -> request.getHeader("kind"))
                .build();
        Health health = Health.builder().build();
        server = container.equals("Jetty")
                ? TestServer.jetty(filter, health, ServletAdmissionTest::serve)
                : TestServer.tomcat(filter, health, ServletAdmissionTest::serve);
    }

    @AfterParameterizedClassInvocation
    static void stop() throws Exception {
        server.stop().close();
    }

    private static void serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        HANDLERS_HEADERS.forEach(response::setHeader);
        if (request.getHeader("pass-on") != null) {
            response.setHeader("Seawall-Refused", "shed");
        }
        String result = handle(request.getHeader("action")).join();
        response.setStatus(result.equals(NOT_FOUND) ? 404 : 200);
        response.getWriter().write(result);
    }

    @Override
    protected LoadShedder shedder() {
        return SHEDDER;
    }

    @Override
    protected int port() {
        return server.port();
    }
}
