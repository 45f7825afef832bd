package dev.seawall.http;

import static java.util.Objects.requireNonNull;

import dev.seawall.Attempt;
import dev.seawall.Guard;
import dev.seawall.http.internal.JdkFailures;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import dev.seawall.spi.http.BodyTimer;
import dev.seawall.spi.http.HttpAttempt;
import dev.seawall.spi.http.HttpCall;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.PushPromiseHandler;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** One {@code send}: makes its attempts, and tells the guard what each came to. */
final class JdkCallAdapter<T> extends CallAdapter<GuardedResponse<T>> {
    final Guard guard;
    final HttpCall call;

    private final HttpSettings settings;
    private final OutgoingRequest request;
    private final SharedHandler<T> handler;
    private final @Nullable PushPromiseHandler<T> pushes;

    private JdkCallAdapter(
            HttpSettings settings,
            HttpCall call,
            HttpRequest request,
            BodyHandler<T> handler,
            @Nullable PushPromiseHandler<T> pushes) {
        super(call.traits());
        this.guard = settings.guard().guardFor(request::uri);
        this.settings = settings;
        this.call = call;
        this.request = new OutgoingRequest(request, call.needsBodyCopy());
        this.handler = new SharedHandler<>(requireNonNull(handler, "handler"));
        this.pushes = pushes;
    }

    static <T> JdkCallAdapter<T> of(
            HttpSettings settings,
            HttpRequest request,
            BodyHandler<T> handler,
            @Nullable PushPromiseHandler<T> pushes) {
        HttpCall call = settings.guard().begin(request.method(), request::uri, request.headers()::allValues);
        return new JdkCallAdapter<>(settings, call, request, handler, pushes);
    }

    // Not through sendAsync, which hands each response to a new thread on a machine with few cores.
    GuardedResponse<T> attempt() throws IOException, InterruptedException {
        HttpAttempt attempt = call.beginAttempt();
        HttpRequest copy = requestFor(attempt);
        GuardedResponse<T> response = new GuardedResponse<>(handler, attempt);
        try {
            return response.received(settings.delegate().send(copy, response::subscriberFor));
        } catch (IOException | InterruptedException | RuntimeException failure) {
            afterFailure(attempt, response, failure);
            throw failure;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    CompletionStage<GuardedResponse<T>> attemptAsync() throws IOException {
        HttpAttempt attempt = call.beginAttempt();
        HttpRequest copy = requestFor(attempt);
        GuardedResponse<T> response = new GuardedResponse<>(handler, attempt);
        CompletableFuture<HttpResponse<T>> sent = settings.delegate().sendAsync(copy, response::subscriberFor, pushes);
        Attempt.current().onCancel(() -> sent.cancel(true));
        CompletableFuture<GuardedResponse<T>> outcome = new CompletableFuture<>();
        sent.thenApply(response::received).whenComplete((received, failure) -> {
            if (failure != null) {
                afterFailure(attempt, response, GuardedSender.unwrap(failure));
                outcome.completeExceptionally(failure);
            } else if (!outcome.complete(received)) {
                received.discard();
            }
        });
        // From then on it could never deliver its body, and would keep the call waiting if the other attempt failed.
        handler.whenSpentByAnother(response, () -> {
            if (outcome.completeExceptionally(new HandlerSpentException())) {
                sent.cancel(true);
            }
        });
        return outcome;
    }

    private HttpRequest requestFor(HttpAttempt attempt) throws IOException {
        if (settings.delegate().followRedirects() == HttpClient.Redirect.NEVER) {
            attempt.wasAnsweredDirectly();
        }
        try {
            return request.forAttempt(attempt);
        } catch (IOException noReplica) {
            attempt.wasNeverSent();
            throw noReplica;
        }
    }

    private void afterFailure(HttpAttempt attempt, GuardedResponse<T> response, Throwable failure) {
        response.discard();
        if (!response.wasAnswered() && JdkFailures.provesNeverSent(settings.delegate(), failure)) {
            attempt.wasNeverSent();
        }
    }

    @Override
    public Verdict judgeResult(GuardedResponse<T> response) {
        return response.verdict();
    }

    @Override
    public Verdict judgeException(Exception thrown) {
        if (thrown instanceof HandlerSpentException) {
            return Verdict.SHED;
        }
        return JdkFailures.comesFromApplication(thrown) ? Verdict.ANSWER : HttpCall.judge(thrown);
    }

    @Override
    public @Nullable String route() {
        return call.route();
    }

    @Override
    public boolean canRepeatNow() {
        return request.canBeSentAgain() && !handler.isSpent();
    }

    @Override
    public boolean discard(GuardedResponse<T> response) {
        response.discard();
        return true;
    }

    @Override
    public Lease.Terms leaseTerms(GuardedResponse<T> response) {
        return response.isStreaming() ? settings.guard().bodyLeaseTerms() : Lease.Terms.NONE;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void hold(GuardedResponse<T> response, Lease lease) {
        WatchedBody<T> body = response.watchedBody();
        BodyTimer timer = new BodyTimer(
                settings.guard(),
                lease,
                !response.hasBody(),
                body::isWaitingForData,
                timeout -> body.abort(GuardedSender.asIoException(timeout)));
        body.onData(timer::dataArrived);
        timer.start();
        body.end().whenComplete((unused, failure) -> timer.end(failure));
    }

    @Override
    public Callable<CompletionStage<GuardedResponse<T>>> asStage() {
        return this::attemptAsync;
    }

    private static final class HandlerSpentException extends IOException {
        private static final long serialVersionUID = 1L;

        HandlerSpentException() {
            super("Another attempt's body went to the body handler");
        }
    }
}
