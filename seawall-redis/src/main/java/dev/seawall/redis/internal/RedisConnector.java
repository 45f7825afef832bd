package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Connects to the server that has a service's keys now: the only one, the sentinels' primary, or a cluster's node. */
final class RedisConnector {
    static final Duration TIMEOUT = Duration.ofSeconds(1);

    private static final int MOST_REQUESTS = 50_000;

    record Connection(StatefulConnection<String, String> handle, RedisClusterAsyncCommands<String, String> commands) {}

    private final RedisUrl url;
    private final String anyKey;
    private final Runnable onNewSocket;
    private final ClientResources resources = DefaultClientResources.builder()
            .ioThreadPoolSize(2)
            .computationThreadPoolSize(2)
            .build();
    private final RedisClient client = RedisClient.create(resources);
    private @Nullable RedisClusterClient cluster;
    private boolean logsInToSentinels = true;

    /** Lettuce follows a failover within one connection, and only {@code onNewSocket} shows that. */
    RedisConnector(RedisUrl url, String anyKey, Runnable onNewSocket) {
        this.url = url;
        this.anyKey = anyKey;
        this.onNewSocket = onNewSocket;
        client.setOptions(options(url.namesSentinels()));
        listenTo(client);
    }

    /** Where Lettuce connects to nodes by itself, it may send a request just before it counts the socket as connected. */
    private static ClientOptions options(boolean findsNodes) {
        return ClientOptions.builder()
                .autoReconnect(false) // it would send old requests again
                .disconnectedBehavior(
                        findsNodes ? DisconnectedBehavior.ACCEPT_COMMANDS : DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(MOST_REQUESTS)
                .socketOptions(SocketOptions.builder().connectTimeout(TIMEOUT).build())
                .build();
    }

    private void listenTo(AbstractRedisClient source) {
        source.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisConnected(RedisChannelHandler<?, ?> connection, SocketAddress address) {
                onNewSocket.run();
            }
        });
    }

    Connection connect() {
        if (url.namesSentinels()) {
            return throughSentinels();
        }
        List<RedisURI> servers = url.servers();
        if (cluster == null && servers.size() == 1) {
            StatefulRedisConnection<String, String> single = client.connect(servers.get(0));
            if (!closeIfClusterNode(single)) {
                return new Connection(single, single.async());
            }
        }
        return toCluster(servers);
    }

    private static boolean closeIfClusterNode(StatefulRedisConnection<String, String> server) {
        try {
            server.sync().clusterMyId();
        } catch (RedisCommandExecutionException noCluster) {
            return false;
        } catch (RuntimeException silent) {
            server.close();
            throw silent;
        }
        server.close();
        return true;
    }

    private Connection throughSentinels() {
        try {
            return toPrimary();
        } catch (RuntimeException failure) {
            if (!url.hasLogin()) {
                throw failure;
            }
            logsInToSentinels = !logsInToSentinels; // they may have the primary's login, or none
            return toPrimary();
        }
    }

    private Connection toPrimary() {
        StatefulRedisConnection<String, String> primary =
                MasterReplica.connect(client, StringCodec.UTF8, url.primary(logsInToSentinels));
        return opened(new Connection(primary, primary.async()));
    }

    private Connection toCluster(List<RedisURI> seeds) {
        RedisClusterClient nodes = cluster;
        if (nodes == null) {
            nodes = RedisClusterClient.create(resources, seeds);
            nodes.setOptions(ClusterClientOptions.builder(options(true)).build());
            listenTo(nodes);
            cluster = nodes;
        }
        nodes.refreshPartitions();
        StatefulRedisClusterConnection<String, String> connection = nodes.connect();
        return opened(new Connection(connection, connection.async()));
    }

    /** Lettuce connects to the node at the first request, which may take longer than any other is given. */
    private Connection opened(Connection connection) {
        try {
            LettuceFutures.awaitOrCancel(connection.commands().hget(anyKey, ""), 2 * TIMEOUT.toMillis(), MILLISECONDS);
            return connection;
        } catch (RuntimeException failure) {
            connection.handle().close();
            throw failure;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // its threads are daemons, and end by themselves
    void shutDown() {
        if (cluster != null) {
            cluster.shutdown(Duration.ZERO, TIMEOUT);
        }
        client.shutdown(Duration.ZERO, TIMEOUT);
        resources.shutdown(0, TIMEOUT.toMillis(), MILLISECONDS);
    }
}
