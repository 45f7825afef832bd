package dev.seawall.http;

import dev.seawall.http.internal.InterruptibleWait;
import dev.seawall.http.internal.JdkFailures;
import dev.seawall.http.internal.JdkHostHeader;
import dev.seawall.spi.http.HttpExchange;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;

/** Sends one request that a client further out is guarding already, so that its abort reaches the wait and the body. */
final class JoinedSender {
    private final HttpExchange outer;
    private volatile boolean answered;

    JoinedSender(HttpExchange outer) {
        this.outer = outer;
    }

    <T> HttpResponse<T> send(HttpClient client, HttpRequest request, BodyHandler<T> handler)
            throws IOException, InterruptedException {
        boolean neverSent = false;
        InterruptibleWait wait = InterruptibleWait.begin(outer);
        try {
            outer.throwIfAborted();
            HttpResponse<T> response = client.send(withHost(request), info -> {
                answered = true;
                WatchedBody<T> body = new WatchedBody<>();
                body.returnWhen(body.connect(handler.apply(info)));
                outer.onAbort(() -> body.abort(new IOException("The request was aborted")));
                return body;
            });
            response.previousResponse().ifPresent(redirect -> outer.wasSent());
            return response;
        } catch (IOException failure) {
            neverSent = !answered && JdkFailures.provesNeverSent(client, failure);
            if (JdkFailures.comesFromApplication(failure)) {
                outer.wasDecidedByClient();
            }
            throw failure;
        } catch (InterruptedException interrupted) {
            if (wait.end()) {
                throw new InterruptedIOException("The request was aborted");
            }
            throw interrupted;
        } finally {
            wait.end();
            if (neverSent) {
                outer.wasNeverSent();
            } else {
                outer.wasSent();
            }
        }
    }

    private HttpRequest withHost(HttpRequest request) {
        return outer.host()
                .map(host -> {
                    HttpRequest.Builder copy = HttpRequest.newBuilder(request, (name, value) -> true);
                    JdkHostHeader.set(copy, host, outer::cannotSetHost);
                    return copy.build();
                })
                .orElse(request);
    }
}
