package dev.seawall.servlet;

import dev.seawall.spi.server.Refusal;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes the filter's own answers. */
final class ProblemResponses {
    private ProblemResponses() {}

    static void send(Refusal refusal, HttpServletResponse response) throws IOException {
        response.setStatus(refusal.status());
        refusal.addHeaders(response::setHeader);
        response.getOutputStream().write(refusal.body());
    }

    /** Sends it in place of what a handler had begun, and keeps headers such as those for CORS and tracing. */
    static void replace(Refusal refusal, HttpServletResponse response) throws IOException {
        Map<String, List<String>> kept = new LinkedHashMap<>();
        for (String name : response.getHeaderNames()) {
            if (!Refusal.dropsHeader(name)) {
                kept.put(name, List.copyOf(response.getHeaders(name)));
            }
        }
        response.reset();
        kept.forEach((name, values) -> {
            values.stream().limit(1).forEach(value -> response.setHeader(name, value));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
        send(refusal, response);
    }
}
