package dev.seawall.internal.route;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.test.ManualTime;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteGuesserTest {
    private final ManualTime time = ManualTime.create();
    private final RouteGuesser guesser = new RouteGuesser(time);
    private final SplittableRandom random = new SplittableRandom(1);

    private String guess(String path) {
        return guesser.guess("GET", path.substring(1).split("/", -1));
    }

    private String slug() {
        return random.ints(12, 'a', 'z').mapToObj(Character::toString).collect(Collectors.joining());
    }

    @ParameterizedTest
    @CsvSource({
        "/orders/17/lines, GET /orders/*/lines",
        "/api/v2/orders/0b5e2a7c-6f0d-4c57-9a44-7d1f3c1e8b90, GET /api/v2/orders/*",
        "/oauth2/token, GET /oauth2/token",
        "/users/ann@example.com, GET /users/*",
        "/invoices/INV-2026-001, GET /invoices/*",
        "/a/b/c/d/e/f/g/h, GET /a/b/c/d/e/f"
    })
    void idsMakeNoRoutes(String path, String route) {
        assertThat(guess(path)).isEqualTo(route);
    }

    @Test
    void aWriteIsAnotherRouteThanARead_andAnInventedMethodIsNot() {
        String[] path = {"orders"};
        assertThat(Stream.of("GET", "HEAD", "BREW", "POST").map(method -> guesser.guess(method, path)))
                .containsExactly("GET /orders", "GET /orders", "GET /orders", "POST /orders");
    }

    @Test
    void idsThatLookLikeWordsSoonShareOneRoute() {
        List<String> routes = Stream.generate(() -> guess("/users/" + slug() + "/orders"))
                .limit(1000)
                .toList();
        assertThat(routes.subList(20, 1000)).containsOnly("GET /users/*/orders");
    }

    @Test
    void aFloodOfPathsIsBounded_andRealPagesKeepOrGetTheirOwnRoutes() {
        guess("/cart");
        Set<String> routes = new HashSet<>();
        for (int i = 0; i < 200_000; i++) {
            String path = Stream.generate(() -> random.nextInt(3) == 0 ? slug() : "p" + random.nextInt(20))
                    .limit(6)
                    .collect(Collectors.joining("/", "/", ""));
            routes.add(guess(i % 200 == 0 && i > 100_000 ? "/checkout" : path));
        }
        assertThat(routes).hasSizeLessThan(5000);
        assertThat(guess("/cart")).isEqualTo("GET /cart");
        assertThat(guess("/checkout")).isEqualTo("GET /checkout");
    }

    @Test
    void namesThatNobodyAsksForAnyMoreMakeRoom() {
        Stream.generate(this::slug).limit(100).forEach(slug -> guess("/" + slug));
        assertThat(guess("/cart")).isEqualTo("GET /*");
        time.advance(ofMinutes(2));
        assertThat(guess("/cart")).isEqualTo("GET /cart");
    }
}
