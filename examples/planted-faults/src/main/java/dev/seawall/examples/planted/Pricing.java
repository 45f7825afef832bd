package dev.seawall.examples.planted;

import static java.time.Duration.ofMillis;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Guard;
import dev.seawall.http.GuardedHttpClient;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.Set;
import java.util.concurrent.Semaphore;

/** Asks for prices and ratings, and has a fallback for both. */
final class Pricing {
    private final Set<Flaw> flaws;
    private final URI url;
    private final HttpClient client;
    private final Semaphore permits = new Semaphore(20);
    private volatile boolean hasFailed;

    Pricing(Set<Flaw> flaws, HttpClient bare, URI url) {
        this.flaws = flaws;
        this.url = url;
        Guard.Builder guard = Guard.standard("pricing").timeout(ofMillis(700)).bulkhead(Bulkhead.of(6));
        if (flaws.contains(Flaw.WHOLE_BREAKER)) {
            guard.breaker(
                    CircuitBreaker.builder().failureRatio(0.5).lastCalls(20).build());
        }
        boolean isBare = flaws.stream()
                .anyMatch(
                        Set.of(Flaw.NO_TIMEOUT, Flaw.TIMEOUT_WITHOUT_BODY, Flaw.NO_BULKHEAD, Flaw.RETRY_STORM)
                                ::contains);
        client = isBare ? bare : GuardedHttpClient.wrap(bare, guard.build());
    }

    String ask(String path) throws InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(url.resolve(path));
        if (flaws.contains(Flaw.TIMEOUT_WITHOUT_BODY)) {
            request.timeout(ofMillis(200));
        } else if (flaws.contains(Flaw.NO_BULKHEAD)) {
            request.timeout(ofMillis(900));
        } else if (flaws.contains(Flaw.RETRY_STORM)) {
            request.timeout(ofMillis(50));
        }
        for (int attempt = 0; attempt < (flaws.contains(Flaw.RETRY_STORM) ? 6 : 1); attempt++) {
            if ((flaws.contains(Flaw.STUCK_FALLBACK) && hasFailed)
                    || (flaws.contains(Flaw.LEAKED_PERMIT) && !permits.tryAcquire())) {
                break;
            }
            try {
                String answer = Service.send(client, request);
                if (flaws.contains(Flaw.LEAKED_PERMIT)) {
                    permits.release();
                }
                return answer;
            } catch (IOException e) {
                hasFailed = true;
            }
        }
        return "not known";
    }
}
