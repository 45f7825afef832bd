package dev.seawall.http;

import static dev.seawall.testhttp.ScriptedServer.silence;
import static dev.seawall.testhttp.ScriptedServer.stall;
import static dev.seawall.testhttp.ScriptedServer.status;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CallContext;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.GuardListener;
import dev.seawall.Hedge;
import dev.seawall.Outcome;
import dev.seawall.Priority;
import dev.seawall.Registration;
import dev.seawall.testhttp.ScriptedServer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@CsvSource({"HTTP_1, false", "HTTP_1, true"})
class RetryRulesTest extends HttpFixture {
    private HttpRequest.Builder post() {
        return server.request().POST(BodyPublishers.ofString("pay"));
    }

    @Test
    void aHandlerThatCannotConnectElsewhereDoesNotMakeAPostSafe() {
        HttpClient client = client(retrying());
        HttpResponse.BodyHandler<String> forwarding =
                BodyHandlers.fromSubscriber(HttpResponse.BodySubscribers.discarding(), subscriber -> {
                    throw new CompletionException(new ConnectException("the archive is down"));
                });
        assertThatThrownBy(() -> retrying().idempotent(true).build().run(() -> send(client, post(), forwarding)))
                .isInstanceOf(ConnectException.class);
        assertThat(server.seen).hasSize(1);
    }

    @Test
    void aBodyThatBreaksIsRetriedOnlyIntoMemory(@TempDir Path folder) throws Exception {
        HttpClient client = client(retrying());
        server.replies(stall(200, CompletableFuture.failedFuture(new IOException())), status(200, "ok"));
        assertThat(get(client).body()).isEqualTo("ok");
        assertThatThrownBy(() -> send(client, server.request(), BodyHandlers.ofFile(folder.resolve("body"))))
                .isInstanceOf(IOException.class);
        assertThat(server.seen).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-1|3",
                "Wed, 21 Oct 2015 07:28:00 GMT|3",
                "1.5|3",
                "soon|3",
                "0|3",
                "999999999999999999999999999999|1",
                "120|1",
                "Fri, 31 Dec 9999 23:59:59 GMT|1",
                "Sunday, 06-Nov-94 08:49:37 GMT|3",
                "Thursday, 01-Jan-60 00:00:00 GMT|1",
                "Sun Nov  6 08:49:37 1994|3",
                "Thu Jan  1 00:00:00 2060|1",
                "Sun Jan 11 00:00:00 2060|1",
                "Mon, 01 Jan 2060 00:00:00 GMT|1",
                "Thu, 01 Jan 2060 00:00:00 UTC|1",
                "Thu, 32 Jan 2060 00:00:00 GMT|3"
            })
    void aMalformedRetryAfterIsIgnoredAndOnePastTheDeadlineEndsTheCall(String value, int requests) throws Exception {
        server.replies(status(503, "busy").with("Retry-After", value));
        assertThat(get(client(retrying())).body()).isEqualTo("busy");
        assertThat(server.seen).hasSize(requests);
    }

    @ParameterizedTest
    @CsvSource({"100, 2", "1950, 1"})
    void aServerThatRanOutOfTimeIsAskedAgainOnlyWithAsMuchTime(long tookMillis, int attempts) throws Exception {
        server.replies(
                (response, done) -> {
                    time.advance(ofMillis(tookMillis));
                    status(504, "late").with("Seawall-Refused", "deadline").send(response, done);
                },
                status(200, "ok"));
        Future<?> call = start(
                client(retrying().timeout(ofSeconds(2)).timeSource(time)), server.request(), BodyHandlers.ofString());
        eventually(call::isDone);
        assertThat(server.seen).hasSize(attempts);
    }

    @Test
    void aSlowGetIsHedgedAndOnlyOneBodyReachesTheFile(@TempDir Path folder) throws Exception {
        server.replies(silence(), status(200, "second"));
        Future<HttpResponse<Path>> call = start(
                client(once().hedge(Hedge.after(ofMillis(10)))),
                server.request(),
                BodyHandlers.ofFile(folder.resolve("body")));
        eventually(() -> server.seen.size() == 1);
        time.advance(ofMillis(10));
        assertThat(outcome(call).body()).hasContent("second");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHedgedBodyThatBreaksOffInTheFileEndsTheCallWithItsOwnFailure(boolean hedgeAnswers, @TempDir Path folder) {
        CompletableFuture<Void> begin = new CompletableFuture<>();
        CompletableFuture<String> rest = new CompletableFuture<>();
        Path file = folder.resolve("body");
        server.replies(
                (response, done) -> {
                    begin.join();
                    stall(200, rest).send(response, done);
                },
                (response, done) -> {
                    eventually(() -> Files.exists(file));
                    (hedgeAnswers ? status(200, "second") : silence()).send(response, done);
                    rest.completeExceptionally(new IOException());
                });
        CircuitBreaker breaker = CircuitBreaker.builder().minimumCalls(2).build();
        Future<?> call = start(
                client(once().hedge(Hedge.after(ofMillis(10))).breaker(breaker)),
                server.request(),
                BodyHandlers.ofFile(file));
        eventually(() -> server.seen.size() == 1);
        time.advance(ofMillis(10));
        eventually(() -> server.seen.size() == 2);

        begin.complete(null);

        // The clock stands still, so no timeout can end it.
        assertThatThrownBy(() -> outcome(call)).isInstanceOf(IOException.class).hasMessageNotContaining("handler");
        assertThat(breaker.state()).as("only one attempt has failed").isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void aSubscriberThatNeverMakesItsBodyIsBoundedByTheDeadline() {
        server.replies(status(503, "busy"));
        CompletableFuture<Void> read = new CompletableFuture<>();
        Future<?> call = start(client(once()), server.request(), info -> new HttpResponse.BodySubscriber<String>() {
            @Override
            public CompletionStage<String> getBody() {
                return new CompletableFuture<>();
            }

            @Override
            public void onSubscribe(Flow.Subscription subscription) {
                subscription.request(Long.MAX_VALUE);
            }

            @Override
            public void onNext(List<ByteBuffer> data) {}

            @Override
            public void onError(Throwable failure) {}

            @Override
            public void onComplete() {
                read.complete(null);
            }
        });
        read.join();

        time.advance(ofSeconds(2));

        assertThatThrownBy(() -> outcome(call)).isInstanceOf(HttpTimeoutException.class);
    }

    @Test
    void aPostInASecondAsynchronousStepKeepsItsContextAndIsSentOnce() {
        server.replies(status(200, "price"), status(500, "broken"));
        HttpClient client = client(retrying());
        Guard outer = retrying().timeout(ofSeconds(20)).idempotent(true).build();

        CompletableFuture<String> call;
        try (Registration attached =
                CallContext.current().withPriority(Priority.HIGH).attach()) {
            call = outer.callAsync(() -> client.sendAsync(server.request().build(), BodyHandlers.ofString())
                    .thenComposeAsync(price -> client.sendAsync(post().build(), BodyHandlers.ofString()))
                    .thenCompose(paid -> failedFuture(new IOException(paid.body()))));
        }

        assertThatThrownBy(() -> outcome(call)).hasMessage("broken");
        assertThat(server.seen).extracting(ScriptedServer.Seen::method).containsExactly("GET", "POST");
        assertThat(server.seen.get(1).headers().get("Seawall-Priority")).isEqualTo("high");
        assertThat(server.seen.get(1).headers().getLongField("Seawall-Timeout-Ms"))
                .isBetween(1L, 20_000L);
    }

    @Test
    void aTrialThatSendsFromAnotherThreadClosesTheBreaker() throws Exception {
        CircuitBreaker breaker = CircuitBreaker.builder().minimumCalls(1).build();
        GuardedHttpClient client = client(once().breaker(breaker));
        server.replies(status(500, "down"), status(200, "back"));
        get(client);
        time.advance(ofSeconds(5));

        Future<String> call = client.guard()
                .callAsync(() -> CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                return get(client).body();
                            } catch (Exception e) {
                                throw new IllegalStateException("No price"); // which hides the cause
                            }
                        },
                        callers));

        assertThat(outcome(call)).isEqualTo("back");
        assertThat(breaker.state()).isEqualTo(CircuitBreaker.State.CLOSED);
    }

    @Test
    void anotherServersConflictDoesNotBeatTheAttemptThatItIsWorkingOn() throws Exception {
        CompletableFuture<Void> finish = new CompletableFuture<>();
        server.replies(
                (response, done) -> {
                    finish.join();
                    status(201, "paid").send(response, done);
                },
                status(409, "the key is in use"));
        Guard guard = once().hedge(Hedge.after(ofMillis(10))).build();
        CompletableFuture<Void> hedgeEnded = new CompletableFuture<>();
        guard.addListener(new GuardListener() {
            @Override
            public void onAttemptEnd(int number, Outcome outcome, Duration took, Throwable failure) {
                hedgeEnded.complete(null);
            }
        });
        Future<HttpResponse<String>> call = start(
                GuardedHttpClient.wrap(bare, guard), post().header("Idempotency-Key", "k"), BodyHandlers.ofString());
        eventually(() -> server.seen.size() == 1);

        time.advance(ofMillis(10));
        hedgeEnded.thenAccept(finish::complete);

        assertThat(outcome(call).body()).isEqualTo("paid");
    }
}
