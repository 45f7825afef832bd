package dev.seawall.feign;

import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpExchange;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One of Feign's own clients. A request that is being guarded is sent so that it can be stopped, and any other as before. */
final class StoppableClient implements Client {
    /** Sends one attempt through the bridge of the client's library. */
    interface Sender {
        Response send(Request request, Request.Options options, HttpExchange exchange) throws IOException;
    }

    private final Client original;
    private final Sender sender;

    /** A client that asks only the original's cache, or null if that has none. */
    final @Nullable Client cache;

    /** Whether it can call a replica's IP address, and still check the server's name. */
    final boolean keepsNameInTls;

    StoppableClient(Client original, Sender sender, @Nullable Client cache, boolean keepsNameInTls) {
        this.keepsNameInTls = keepsNameInTls;
        this.original = original;
        this.sender = sender;
        this.cache = cache;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        HttpExchange exchange = HttpExchange.join(request.httpMethod().name(), new RequestUrl(request.url()), null);
        if (exchange == null) {
            return original.execute(request, options);
        }
        try {
            return sender.send(request, options, exchange);
        } catch (RuntimeException fromApplication) { // these clients report the network's failures as IOExceptions
            if (Causes.find(fromApplication, IOException.class) == null) {
                exchange.wasDecidedByClient();
            }
            throw fromApplication;
        }
    }
}
