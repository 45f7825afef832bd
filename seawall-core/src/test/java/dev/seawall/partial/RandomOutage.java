package dev.seawall.partial;

import dev.seawall.Guard;
import dev.seawall.Priority;
import dev.seawall.Replicas;
import dev.seawall.partial.SimulatedClient.Reply;
import dev.seawall.partial.SimulatedClient.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/** A random dependency, a minute of calls to it, and a partial fault from the 10th second to the 50th. */
final class RandomOutage {
    enum Where {
        REPLICAS,
        ROUTES,
        SHARDS,
        ANY_CALL,
        ONE_TENANT,
        QUOTA
    }

    enum How {
        REFUSES,
        FAILS,
        HANGS,
        SLOW,
        SHEDS
    }

    record Route(String method, String name, double perSecond, int millis) {}

    private record Arrival(double at, int route, int id, int tenant) {}

    /** The successes of each healthy part, and the requests of all. */
    record Tally(Map<String, Integer> successes, long requests) {}

    private static final List<String> NAMES = List.of("prices", "stock", "orders", "search", "reports");

    /** A hang that no route or replica explains is bounded only by the bulkhead, which refuses any call once it is full. */
    private static final int MOST_HANGING = 60;

    final Where where;
    private final long seed;
    private final How how;
    private final int replicas;
    private final int shards;
    private final int tenants;
    private final int ill;
    private final double share;
    private final double total;
    private final List<Route> routes = new ArrayList<>();
    private final List<Arrival> arrivals = new ArrayList<>();

    RandomOutage(long seed) {
        this.seed = seed;
        SplittableRandom random = new SplittableRandom(seed);
        where = Where.values()[(int) (seed % Where.values().length)];
        replicas = random.nextInt(where == Where.REPLICAS ? 2 : 1, 7);
        shards = random.nextInt(2, 5);
        tenants = random.nextInt(2, 5);
        share = random.nextDouble(0.05, 0.8);
        int routeCount = random.nextInt(where == Where.ROUTES ? 2 : 1, 6);
        int busy = random.nextInt(routeCount);
        for (int index = 0; index < routeCount; index++) {
            double perSecond = index == busy ? between(random, 10, 300) : between(random, 0.2, 50);
            routes.add(new Route(
                    random.nextBoolean() ? "GET" : "POST", NAMES.get(index), perSecond, (int) between(random, 2, 100)));
            for (double at = random.nextExponential() / perSecond;
                    at < 60;
                    at += random.nextExponential() / perSecond) {
                arrivals.add(new Arrival(at, index, random.nextInt(1000, 100_000), random.nextInt(tenants)));
            }
        }
        arrivals.sort(Comparator.comparingDouble(Arrival::at));
        total = routes.stream().mapToDouble(Route::perSecond).sum();
        ill = random.nextInt(1, where == Where.REPLICAS ? replicas : where == Where.ROUTES ? routeCount : shards);
        how = switch (where) {
            case REPLICAS -> How.values()[random.nextInt(How.values().length)];
            case ROUTES -> random.nextBoolean() ? How.HANGS : How.FAILS;
            default -> random.nextBoolean() && total < MOST_HANGING ? How.HANGS : How.FAILS;
        };
    }

    private static double between(SplittableRandom random, double least, double most) {
        return Math.exp(random.nextDouble(Math.log(least), Math.log(most)));
    }

    /** With a round robin, and the same timeout of a second. */
    Tally withNoProtection() {
        double[] now = new double[1];
        SimulatedClient.Server server = newServer(() -> now[0]);
        Map<String, Integer> successes = new TreeMap<>();
        for (int number = 0; number < arrivals.size(); number++) {
            Arrival call = arrivals.get(number);
            now[0] = call.at;
            Reply reply = server.answer(new Request(number, "", "", Priority.NORMAL, 1, "r" + number % replicas));
            count(successes, call, reply.millis() < 1000 ? reply.status() : 0);
        }
        return new Tally(successes, arrivals.size());
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    Tally behind(Guard.Builder guard) {
        if (replicas > 1) {
            guard.replicas(Replicas.of(IntStream.range(0, replicas)
                    .mapToObj(index -> "http://r" + index)
                    .toArray(String[]::new)));
        }
        SimulatedClient[] client = new SimulatedClient[1];
        client[0] = new SimulatedClient(guard, newServer(() -> client[0].seconds()));
        Map<String, Integer> successes = new TreeMap<>();
        for (Arrival call : arrivals) {
            client[0].advanceTo(call.at);
            Route route = routes.get(call.route);
            client[0]
                    .send(route.method, "/" + route.name + "/" + call.id)
                    .thenAccept(status -> count(successes, call, status));
        }
        client[0].advanceTo(62);
        return new Tally(successes, client[0].requests);
    }

    private void count(Map<String, Integer> successes, Arrival call, int status) {
        boolean isHealthy = switch (where) {
            case ROUTES -> call.route >= ill;
            case SHARDS -> call.id % shards >= ill;
            case ONE_TENANT -> call.tenant != 0;
            default -> true;
        };
        // Which route a quota's turn goes to is chance, and so is which call meets an ill replica.
        String part = where == Where.QUOTA || where == Where.REPLICAS ? "all" : routes.get(call.route).name;
        if (isHealthy) {
            successes.merge(part, status == 200 ? 1 : 0, Integer::sum);
        }
    }

    private SimulatedClient.Server newServer(DoubleSupplier clock) {
        Map<Integer, Integer> usedBySecond = new TreeMap<>();
        return request -> {
            Arrival call = arrivals.get((int) request.number());
            double now = clock.getAsDouble();
            Reply healthy = Reply.of(200, routes.get(call.route).millis);
            boolean struck = now >= 10
                    && now < 50
                    && switch (where) {
                        case REPLICAS -> Integer.parseInt(request.replica().substring(1)) < ill;
                        case ROUTES -> call.route < ill;
                        case SHARDS -> call.id % shards < ill;
                        case ANY_CALL ->
                            new SplittableRandom(seed << 32 | request.number() << 4 | request.attempt()).nextDouble()
                                    < share;
                        case ONE_TENANT -> call.tenant == 0;
                        case QUOTA -> usedBySecond.merge((int) now, 1, Integer::sum) > share * total;
                    };
            if (!struck) {
                return healthy;
            }
            return where == Where.ONE_TENANT || where == Where.QUOTA
                    ? Reply.of(429, 1)
                    : switch (how) {
                        case REFUSES -> Reply.REFUSED;
                        case FAILS -> Reply.of(500, 1);
                        case HANGS -> Reply.NEVER;
                        case SLOW -> Reply.of(200, 700);
                        case SHEDS -> Reply.SHED;
                    };
        };
    }

    @Override
    public String toString() {
        return "seed %d: %s %s, %d ill of %d replicas, %d routes or %d shards, share %.2f, %.0f calls a second"
                .formatted(seed, where, how, ill, replicas, routes.size(), shards, share, total);
    }
}
