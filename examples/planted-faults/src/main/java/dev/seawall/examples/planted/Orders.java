package dev.seawall.examples.planted;

import static java.time.Duration.ofMillis;

import dev.seawall.Guard;
import dev.seawall.http.GuardedHttpClient;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Charges for an order at once, and books it in the ledger in the background. */
final class Orders {
    private final Set<Flaw> flaws;
    private final URI charges;
    private final URI entries;
    private final HttpClient payments;
    private final HttpClient ledger;
    private final BlockingQueue<String> unbooked = new LinkedBlockingQueue<>(10_000);
    private final AtomicInteger placed = new AtomicInteger();

    Orders(Set<Flaw> flaws, HttpClient bare, URI paymentsUrl, URI ledgerUrl) {
        this.flaws = flaws;
        charges = paymentsUrl.resolve("/charges");
        entries = ledgerUrl.resolve("/entries");
        payments = GuardedHttpClient.wrap(
                bare, Guard.standard("payments").timeout(ofMillis(700)).build());
        ledger = GuardedHttpClient.wrap(
                bare, Guard.standard("ledger").timeout(ofMillis(700)).build());
    }

    String place() throws IOException, InterruptedException {
        String order = UUID.randomUUID().toString();
        try {
            charge(order, order);
        } catch (IOException e) {
            if (!flaws.contains(Flaw.RETRIED_POST) && !flaws.contains(Flaw.NEW_KEY_EACH_RETRY)) {
                throw e;
            }
            charge(order, UUID.randomUUID().toString());
        }
        placed.incrementAndGet();
        unbooked.add(order);
        return "placed";
    }

    private void charge(String order, String key) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(charges).POST(BodyPublishers.ofString(order));
        Service.send(payments, flaws.contains(Flaw.RETRIED_POST) ? request : request.header("Idempotency-Key", key));
    }

    int placed() {
        return placed.get();
    }

    void bookUntilInterrupted() throws InterruptedException {
        while (true) {
            String order = unbooked.take();
            for (int tries = 1; !book(order) && !(flaws.contains(Flaw.LISTENER_SKIPS) && tries == 3); tries++) {
                TimeUnit.MILLISECONDS.sleep(flaws.contains(Flaw.JOB_KEEPS_LOCK) ? 600_000 : 250);
            }
        }
    }

    private boolean book(String order) throws InterruptedException {
        try {
            Service.send(
                    ledger,
                    HttpRequest.newBuilder(entries)
                            .header("Idempotency-Key", order)
                            .POST(BodyPublishers.ofString(order)));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
