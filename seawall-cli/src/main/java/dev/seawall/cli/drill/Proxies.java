package dev.seawall.cli.drill;

import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.test.FaultProxy;
import dev.seawall.test.ProxiedRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.ToLongFunction;

/** One running proxy for each replica of each dependency, and the HTTP requests that they have seen. */
final class Proxies implements AutoCloseable {
    /** Of one phase. The first ones are kept, since a service retries most before its breaker opens. */
    private static final int MOST_CALLS_KEPT = 200_000;

    private final Map<String, List<FaultProxy>> byName = new LinkedHashMap<>();
    private final BlockingQueue<Call> calls = new LinkedBlockingQueue<>(MOST_CALLS_KEPT);

    /** A request of the service to a dependency. */
    record Call(Plan.Dependency dependency, ProxiedRequest request) {
        /** The method and the path without its ids, which is all that a report shows. */
        String route() {
            return request.method() + " "
                    + request.path().replaceAll("(?<=/)(?!v\\d++(?:/|$))(?:[^/]*[^/A-Za-z_.-][^/]*|[^/]{25,})", "*");
        }

        boolean isTo(Plan.Dependency other) {
            return dependency.name().equals(other.name());
        }

        boolean isUnder(String path) {
            return (request.path() + "/").startsWith(path.endsWith("/") ? path : path + "/");
        }

        /** A 429 or a 503 says that nothing was done, so what follows one is no repeat. */
        boolean mayTakeEffect() {
            return List.of("POST", "PATCH").contains(request.method())
                    && !List.of(429, 503).contains(request.injectedStatus())
                    && dependency.safePaths().stream().noneMatch(this::isUnder);
        }
    }

    Proxies(List<Plan.Dependency> dependencies) throws UnusableInput {
        for (Plan.Dependency each : dependencies) {
            byName.put(each.name(), new ArrayList<>());
            try {
                for (Plan.Replica replica : each.replicas()) {
                    FaultProxy proxy = FaultProxy.between(replica.listen(), replica.target());
                    proxy.onRequest(request -> calls.offer(new Call(each, request)));
                    before(each.name()).add(proxy);
                }
            } catch (IOException | IllegalArgumentException e) {
                close();
                throw new UnusableInput(each.name() + ": " + e.getMessage());
            }
        }
    }

    List<FaultProxy> before(String dependency) {
        return Objects.requireNonNull(byName.get(dependency));
    }

    /** One of the proxies' counts so far, for each dependency. */
    Map<String, Long> totals(ToLongFunction<FaultProxy> count) {
        Map<String, Long> totals = new LinkedHashMap<>();
        byName.forEach((name, replicas) ->
                totals.put(name, replicas.stream().mapToLong(count).sum()));
        return totals;
    }

    /** Returns the calls that have been made since it was last asked. */
    List<Call> takeCalls() {
        List<Call> taken = new ArrayList<>();
        calls.drainTo(taken);
        return taken;
    }

    @Override
    public void close() {
        byName.values().forEach(replicas -> replicas.forEach(FaultProxy::close));
    }
}
