package dev.seawall.benchmarks.partial;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** The replicas of a dependency, each on a loopback port of its own. No request holds a thread. */
final class Cluster implements AutoCloseable {
    record Reply(int status, long millis, Map<String, String> headers) {
        static final Reply OK = of(200, 10);
        static final Reply ERROR = of(500, 0);
        static final Reply NEVER = of(200, 20_000);
        static final Reply SHED = new Reply(503, 0, Map.of("Seawall-Refused", "shed", "Retry-After", "2"));

        static Reply of(int status, long millis) {
            return new Reply(status, millis, Map.of());
        }
    }

    interface Behaviour {
        Reply answer(int replica, String path);
    }

    static final String HEALTH = "/health";

    volatile Behaviour behaviour = (replica, path) -> Reply.OK;
    final List<URI> addresses = new ArrayList<>();

    /** For each replica, apart from health checks. */
    private final AtomicLongArray requests;

    private final Server server = new Server(new QueuedThreadPool(64, 2));
    private final List<ServerConnector> connectors = new ArrayList<>();
    private volatile int draining = -1;

    Cluster(int replicas) throws Exception {
        requests = new AtomicLongArray(replicas);
        for (int index = 0; index < replicas; index++) {
            ServerConnector connector = new ServerConnector(server, 0, 1);
            connector.setHost("127.0.0.1");
            connector.setAcceptQueueSize(1024);
            server.addConnector(connector);
            connectors.add(connector);
        }
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback done) {
                answer(request, response, done);
                return true;
            }
        });
        server.start();
        for (ServerConnector connector : connectors) {
            addresses.add(URI.create("http://127.0.0.1:" + connector.getLocalPort()));
            connector.setPort(connector.getLocalPort()); // for a restart
        }
    }

    private void answer(Request request, Response response, Callback done) {
        int replica = connectors.indexOf(
                (ServerConnector) request.getConnectionMetaData().getConnector());
        String path = request.getHttpURI().getPathQuery();
        requests.addAndGet(replica, path.equals(HEALTH) ? 0 : 1);
        Reply reply = behaviour.answer(replica, path);
        Runnable send = () -> {
            response.setStatus(replica == draining && path.equals(HEALTH) ? 503 : reply.status);
            reply.headers.forEach(response.getHeaders()::put);
            if (replica == draining) {
                response.getHeaders().put("Connection", "close");
            }
            Content.Sink.write(response, true, "ok", done);
        };
        Content.Source.consumeAll(
                request,
                Callback.from(
                        () -> server.getScheduler().schedule(send, reply.millis, TimeUnit.MILLISECONDS), done::failed));
    }

    /** Drops its connections, with whatever they carry. */
    void kill(int replica) throws Exception {
        connectors.get(replica).stop();
    }

    /** Fails its health check and closes connections as they are used, is then away, and comes back. */
    void restart(int replica, int drainSeconds, int awaySeconds) throws Exception {
        draining = replica;
        TimeUnit.SECONDS.sleep(drainSeconds);
        connectors.get(replica).close();
        TimeUnit.MILLISECONDS.sleep(200);
        kill(replica);
        draining = -1;
        TimeUnit.SECONDS.sleep(awaySeconds);
        connectors.get(replica).start();
    }

    /** Returns each replica's requests since this was last asked. */
    long[] takeRequests() {
        return IntStream.range(0, requests.length())
                .mapToLong(replica -> requests.getAndSet(replica, 0))
                .toArray();
    }

    @Override
    public void close() {
        LifeCycle.stop(server);
    }
}
