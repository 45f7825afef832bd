package dev.seawall.internal.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.Priority;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.server.AdmissionRules;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoutePatternTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            ' post   /pay/ ', POST, pay, true
            POST /pay, GET, pay, false
            GET /pay, HEAD, pay, true
            /pay, GET, payments, false
            /pay, GET, pay/7, false
            /orders/{id}, GET, orders/7, true
            /orders/{id}, GET, orders, false
            /orders/*/pay, GET, orders/7/pay, true
            /reports/*, GET, reports/2026/12, true
            /reports/**, GET, reports, true
            """)
    void matches(String pattern, String method, String path, boolean expected) {
        assertThat(new RoutePattern(pattern).matches(method, path.split("/"))).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pay", "POST", "/pay?x=1", "/a b", "/*.png", "/**/pay", "/{id:\\d+}", "GET,POST /pay"})
    void aRouteThatWouldNeverMatchIsRefused(String pattern) {
        assertThatThrownBy(() -> new RoutePattern(pattern)).hasMessageStartingWith("The route '" + pattern + "'");
    }

    @Test
    void emptySegmentsAreLeftOut() {
        assertThat(RoutePattern.split("//orders//7/")).containsExactly("orders", "7");
        assertThat(RoutePattern.split("a/b")).containsExactly("a", "b");
        assertThat(RoutePattern.split("/")).isEmpty();
        assertThat(RoutePattern.split("")).isEmpty();
    }

    @Test
    void aRouteHiddenByAnEarlierOneIsRefused() {
        AdmissionRules.Builder<String> builder =
                AdmissionRules.builder(LoadShedder.builder("api").build());
        builder.route("GET /orders/new", Priority.HIGH, null);
        builder.route("/orders/{id}", Priority.NORMAL, null);
        builder.route("/orders/**", Priority.LOW, null);
        assertThatThrownBy(() -> builder.route("POST /orders/{id}/pay", Priority.CRITICAL, null))
                .hasMessageContaining("because '/orders/**' comes first");
    }
}
