package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HeaderReader;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.HttpHeaders;

/** What Spring's blocking and reactive clients share. */
final class SpringHeaders {
    private SpringHeaders() {}

    /** It uses the only way of reading several values that has the same signature in Spring 6 and 7. */
    static HeaderReader reader(HttpHeaders headers) {
        return wanted -> {
            List<String> found = new ArrayList<>();
            headers.forEach((name, values) -> {
                if (name.equalsIgnoreCase(wanted)) {
                    found.addAll(values);
                }
            });
            return found;
        };
    }
}
