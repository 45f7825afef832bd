package dev.seawall.feign;

import dev.seawall.internal.Causes;
import dev.seawall.spi.http.HttpExchange;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;

/** One of Feign's own clients. A request that is being guarded is sent so that it can be stopped, and any other as before. */
abstract class StoppableClient implements Client {
    private final Client original;

    StoppableClient(Client original) {
        this.original = original;
    }

    @Override
    public final Response execute(Request request, Request.Options options) throws IOException {
        HttpExchange exchange = HttpExchange.join(request.httpMethod().name(), new RequestUrl(request.url()), null);
        if (exchange == null) {
            return original.execute(request, options);
        }
        try {
            return execute(request, options, exchange);
        } catch (RuntimeException fromApplication) { // these clients report the network's failures as IOExceptions
            if (Causes.find(fromApplication, IOException.class) == null) {
                exchange.wasDecidedByClient();
            }
            throw fromApplication;
        }
    }

    abstract Response execute(Request request, Request.Options options, HttpExchange exchange) throws IOException;
}
