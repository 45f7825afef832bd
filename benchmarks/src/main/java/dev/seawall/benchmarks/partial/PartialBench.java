package dev.seawall.benchmarks.partial;

import static dev.seawall.benchmarks.partial.Contest.PEER;
import static dev.seawall.benchmarks.partial.Contest.SEAWALL;
import static dev.seawall.benchmarks.partial.Contest.UNPROTECTED;

import dev.seawall.Bulkhead;
import dev.seawall.CircuitBreaker;
import dev.seawall.Priority;
import dev.seawall.RateLimit;
import dev.seawall.benchmarks.Targets;
import dev.seawall.benchmarks.partial.Caller.Call;
import dev.seawall.benchmarks.partial.Cluster.Behaviour;
import dev.seawall.benchmarks.partial.Cluster.Reply;
import dev.seawall.benchmarks.partial.Contest.Contender;
import dev.seawall.benchmarks.partial.Contest.Fault;
import dev.seawall.benchmarks.partial.Contest.Result;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Partial failures on real sockets. The arguments name the parts to play; all of them take about twelve minutes. */
public final class PartialBench {
    private static final List<String> PARTS =
            List.of("faults", "replicas", "linkerd", "health", "hang", "overload", "quota");
    private static final Logger QUIET = Logger.getLogger("dev.seawall");

    private final Targets targets = new Targets();

    private PartialBench() {}

    public static void main(String[] args) throws Exception {
        QUIET.setLevel(Level.OFF);
        PartialBench bench = new PartialBench();
        for (String part : args.length == 0 ? PARTS : List.of(args)) {
            switch (part) {
                case "faults" -> bench.faults();
                case "replicas" -> bench.replicas();
                case "linkerd" -> bench.linkerd();
                case "health" -> bench.health();
                case "hang" -> bench.hang();
                case "overload" -> bench.overload();
                case "quota" -> bench.quota();
                default -> throw new IllegalArgumentException("Unknown part '" + part + "'; give some of " + PARTS);
            }
        }
        bench.targets.exit();
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }

    private static Fault answering(Behaviour behaviour) {
        return cluster -> cluster.behaviour = behaviour;
    }

    /** One call in a hundred is to a healthy part, and the rest to the ill one. */
    private static Function<SplittableRandom, Call> mostlyTo(String ill, String healthy) {
        return random -> random.nextInt(100) == 0 ? Call.of("all", "GET", healthy) : Call.of("ill", "GET", ill);
    }

    private static Fault quotaOf(int perSecond, Reply refusal, AtomicInteger refused) {
        return cluster -> {
            Map<Long, Integer> used = new ConcurrentHashMap<>();
            cluster.behaviour = (replica, path) -> {
                boolean isOver = used.merge(System.nanoTime() / 1_000_000_000, 1, Integer::sum) > perSecond;
                refused.addAndGet(isOver ? 1 : 0);
                return isOver ? refusal : Reply.OK;
            };
        };
    }

    /** A few contests at a time, which two cores can carry. */
    private static List<List<Result>> playAll(List<Contest> contests) throws Exception {
        List<List<Result>> results = new ArrayList<>();
        for (int from = 0; from < contests.size(); from += 3) {
            results.addAll(Contest.together(contests.subList(from, Math.min(from + 3, contests.size())).stream()
                    .<Callable<List<Result>>>map(contest -> () -> contest.play(UNPROTECTED, PEER, SEAWALL))
                    .toList()));
        }
        return results;
    }

    private void faults() throws Exception {
        List<Contest> contests = List.of(
                new Contest("Three of four replicas dead", 4, 100, 30, Load::any, cluster -> {
                    for (int replica = 0; replica < 3; replica++) {
                        cluster.kill(replica);
                    }
                }),
                new Contest(
                        "One of two replicas sheds",
                        2,
                        100,
                        30,
                        Load::any,
                        answering((replica, path) ->
                                replica == 0 && !path.equals(Cluster.HEALTH) ? Reply.SHED : Reply.OK)),
                new Contest(
                        "A busy route fails",
                        1,
                        200,
                        30,
                        mostlyTo("/search", "/stock"),
                        answering((replica, path) -> path.equals("/search") ? Reply.ERROR : Reply.OK)),
                new Contest(
                        "A busy route hangs",
                        1,
                        200,
                        30,
                        mostlyTo("/search", "/stock"),
                        answering((replica, path) -> path.equals("/search") ? Reply.NEVER : Reply.OK)),
                new Contest(
                        "Two of three shards fail",
                        1,
                        100,
                        30,
                        Load::any,
                        answering((replica, path) -> path.hashCode() % 3 == 0 ? Reply.OK : Reply.ERROR)),
                new Contest(
                        "Half of all calls fail",
                        1,
                        100,
                        30,
                        Load::any,
                        answering(
                                (replica, path) -> ThreadLocalRandom.current().nextBoolean() ? Reply.OK : Reply.ERROR)),
                new Contest(
                        "A quota of a third of the calls",
                        1,
                        150,
                        30,
                        Load::any,
                        quotaOf(50, Reply.of(429, 0), new AtomicInteger())),
                new Contest(
                        "A busy tenant gets 429",
                        1,
                        200,
                        30,
                        mostlyTo("/prices?tenant=a", "/prices?tenant=b"),
                        answering((replica, path) -> path.endsWith("a") ? Reply.of(429, 0) : Reply.OK)));
        List<List<Result>> results = playAll(contests);
        for (int index = 0; index < contests.size(); index++) {
            String name = contests.get(index).name();
            List<Result> all = results.get(index);
            Load bare = all.get(0).load();
            printSuccess(name, all);
            targets.atLeast(
                    name + ": successes over unprotected",
                    (double) all.get(2).load().succeeded("all") / bare.succeeded("all"),
                    0.98);
            targets.atMost(
                    name + ": requests for each call",
                    (double) all.get(2).allRequests() / (bare.made("all") + bare.made("ill")),
                    1.2);
        }
    }

    private static void printSuccess(String name, List<Result> all) {
        print(
                "%s, percent succeeded (failed calls): unprotected %s, peer %s, Seawall %s",
                name, cell(all.get(0)), cell(all.get(1)), cell(all.get(2)));
    }

    private static String cell(Result result) {
        return String.format(
                Locale.ROOT,
                "%.2f (%d)",
                result.load().percent("all"),
                result.load().failed("all"));
    }

    private void replicas() throws Exception {
        List<Contest> contests = new ArrayList<>();
        Map<String, Reply> ills =
                Map.of("hangs", Reply.NEVER, "fails fast", Reply.ERROR, "is slow", Reply.of(200, 1500));
        for (String how : List.of("dies", "hangs", "fails fast", "is slow")) {
            Reply ill = ills.get(how);
            contests.add(new Contest("One of three " + how, 3, 100, 60, Load::any, cluster -> {
                TimeUnit.MILLISECONDS.sleep(2500);
                if (ill == null) {
                    cluster.kill(1);
                } else {
                    // A replica that is slow at its work still answers its health check.
                    cluster.behaviour = (replica, path) ->
                            replica != 1 || (how.equals("is slow") && path.equals(Cluster.HEALTH)) ? Reply.OK : ill;
                }
            }));
        }
        contests.add(new Contest("A rolling restart", 3, 100, 60, Load::any, cluster -> {
            for (int replica = 0; replica < 3; replica++) {
                TimeUnit.SECONDS.sleep(5);
                cluster.restart(replica, 3, 8);
            }
        }));
        List<List<Result>> results = playAll(contests);
        for (int index = 0; index < contests.size(); index++) {
            String name = contests.get(index).name();
            List<Result> all = results.get(index);
            printSuccess(name, all);
            targets.atLeast(name + ": percent succeeded", all.get(2).load().percent("all"), 99.5);
            targets.atMost(
                    name + ": failed calls",
                    all.get(2).load().failed("all"),
                    all.get(1).load().failed("all") / 10.0);
        }
    }

    /** Its 167 calls at once are more than the standard bulkhead allows, so that is raised. */
    private void linkerd() throws Exception {
        Contest contest = new Contest(
                "Linkerd's experiment", 11, 1000, 60, random -> Call.of("all", "GET", "/prices"), cluster -> {
                    Behaviour healthy = (replica, path) -> Reply.of(200, path.equals(Cluster.HEALTH) ? 0 : 167);
                    cluster.behaviour = healthy;
                    TimeUnit.SECONDS.sleep(15);
                    cluster.behaviour = (replica, path) -> replica == 0 && !path.equals(Cluster.HEALTH)
                            ? Reply.of(200, 2000)
                            : healthy.answer(replica, path);
                    TimeUnit.SECONDS.sleep(30);
                    cluster.behaviour = healthy;
                });
        List<Result> all =
                new ArrayList<>(contest.play(UNPROTECTED, replicas -> new SpringCloudCaller(replicas, false)));
        all.addAll(contest.play(
                replicas -> Caller.seawall(Caller.standard().withoutRetry().bulkhead(Bulkhead.of(1000)), replicas),
                FinagleCaller::new));
        all.addAll(contest.play(HaProxyCaller::new));
        printSuccess(contest.name(), all);
        print("Finagle's peak EWMA %s, HAProxy's leastconn %s", cell(all.get(3)), cell(all.get(4)));
        targets.atLeast(
                "Linkerd's experiment: percent succeeded", all.get(2).load().percent("all"), 99.9);
        targets.atMost(
                "Linkerd's experiment: failed calls",
                all.get(2).load().failed("all"),
                Math.min(all.get(3).load().failed("all"), all.get(4).load().failed("all")) / 2.0);
    }

    private void health() throws Exception {
        Fault variedLatency = answering((replica, path) ->
                Reply.of(200, (long) (10 * ThreadLocalRandom.current().nextExponential())));
        for (int replicas : List.of(3, 11)) {
            List<Result> all =
                    new Contest("", replicas, 300, 20, Load::any, variedLatency).play(UNPROTECTED, PEER, SEAWALL);
            double[] least = all.stream()
                    .mapToDouble(result -> 100.0 * replicas * Collections.min(result.requests()) / result.allRequests())
                    .toArray();
            print(
                    "%d healthy replicas, the least share in percent of an even one: unprotected %.0f, peer %.0f",
                    replicas, least[0], least[1]);
            targets.atLeast(replicas + " healthy replicas: the least share, in percent of an even one", least[2], 80);
        }
    }

    private void hang() throws Exception {
        Contender byRatio = replicas -> Caller.seawall(
                Caller.standard()
                        .breaker(CircuitBreaker.builder().failureRatio(0.5).build()),
                replicas);
        for (int replicas : List.of(1, 3)) {
            // The rate is too low to fill the bulkhead, so only a breaker refuses.
            List<Result> all = new Contest("", replicas, 50, 12, Load::any, answering((replica, path) -> Reply.NEVER))
                    .play(UNPROTECTED, PEER, byRatio, SEAWALL);
            double[] after = all.stream()
                    .mapToDouble(result -> result.load().firstQuickFailure)
                    .toArray();
            print(
                    "%d hanging, seconds until callers are refused: unprotected %.1f, peer %.1f, a breaker at 50%% %.1f",
                    replicas, after[0], after[1], after[2]);
            targets.atMost(replicas + " hanging: seconds until callers are refused", after[3], after[2] + 1);
        }
    }

    private void overload() throws Exception {
        int seconds = 40;
        Function<SplittableRandom, Call> calls = random -> random.nextInt(10) == 0
                ? new Call("critical", "GET", "/prices", Priority.CRITICAL)
                : new Call("other", "GET", "/prices", random.nextBoolean() ? Priority.NORMAL : Priority.LOW);
        for (String name : List.of("unprotected", "peer", "Seawall")) {
            Contender contender = name.equals("Seawall") ? SEAWALL : name.equals("peer") ? PEER : UNPROTECTED;
            try (OverloadedServer server = new OverloadedServer();
                    Caller caller = contender.on(List.of(server.address()))) {
                Load.run(caller, OverloadedServer.CAPACITY / 2.0, 5, calls);
                server.requests.set(0);
                Load load = Load.run(caller, 5 * OverloadedServer.CAPACITY, seconds, calls);
                double capacity = seconds * OverloadedServer.CAPACITY;
                double sent = server.requests.get() / capacity;
                double goodput = 100 * (load.succeeded("critical") + load.succeeded("other")) / capacity;
                print(
                        "At 5 times the capacity, %s: sent %.2f times it, goodput %.1f%%, critical %.1f%%",
                        name, sent, goodput, load.percent("critical"));
                if (name.equals("Seawall")) {
                    targets.atMost("Overload: requests over the capacity", sent, 1.3);
                    targets.atLeast("Overload: goodput in percent", goodput, 95);
                    targets.atLeast("Overload: percent of critical calls", load.percent("critical"), 99);
                }
            }
        }
    }

    private void quota() throws Exception {
        List<Contender> contenders = List.of(
                UNPROTECTED,
                PEER,
                replicas -> Caller.seawall(Caller.standard().rateLimit(RateLimit.learned()), replicas));
        List<Callable<double[]>> runs = new ArrayList<>();
        List<Map<String, String>> headers = List.of(Map.of(), Map.of("Retry-After", "1"));
        for (Map<String, String> sent : headers) {
            for (Contender contender : contenders) {
                runs.add(() -> {
                    AtomicInteger refused = new AtomicInteger();
                    Result result = new Contest(
                                    "", 1, 150, 120, Load::any, quotaOf(50, new Reply(429, 0, sent), refused))
                            .play(contender)
                            .get(0);
                    return new double[] {
                        100.0 * result.load().succeeded("all") / (50 * 120),
                        100.0 * refused.get() / result.allRequests()
                    };
                });
            }
        }
        List<double[]> all = Contest.together(runs);
        for (int index = 0; index < headers.size(); index++) {
            String name = "A quota" + (index == 0 ? "" : " with Retry-After");
            double[] bare = all.get(3 * index);
            double[] peer = all.get(3 * index + 1);
            print(
                    "%s, percent used and percent of requests refused: unprotected %.0f and %.0f, peer %.0f and %.0f",
                    name, bare[0], bare[1], peer[0], peer[1]);
            targets.atLeast(name + ": percent used", all.get(3 * index + 2)[0], 90);
            targets.atMost(name + ": percent of requests that get 429", all.get(3 * index + 2)[1], 5);
        }
    }
}
