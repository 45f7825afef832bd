package dev.seawall.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.seawall.internal.UnguardedWaits;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class UndeclaredWaitsTest {
    @RestController
    static class Pages {
        final CountDownLatch answer = new CountDownLatch(1);

        @GetMapping("/stuck")
        String stuckWithoutTheAgent() throws InterruptedException {
            answer.await();
            return "late";
        }
    }

    @Test
    void withoutTheAgentAWaitPastTheDeadlineIsListedAndLeftAlone() throws Exception {
        try (var app = Apps.with(Pages.class)
                .web(WebApplicationType.SERVLET)
                .properties("seawall.default-deadline=500ms")
                .run()) {
            var response = new FutureTask<>(() -> Apps.send(app, "/stuck", null));
            new Thread(response).start();

            await().untilAsserted(() ->
                    assertThat(UnguardedWaits.all()).anyMatch(wait -> wait.contains("stuckWithoutTheAgent(")));
            assertThat(response).isNotDone();
            app.getBean(Pages.class).answer.countDown();
            assertThat(response.get().body()).isEqualTo("late");
        }
    }
}
