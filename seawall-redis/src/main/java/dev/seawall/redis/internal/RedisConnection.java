package dev.seawall.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.seawall.TimeSource;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Logs;
import dev.seawall.internal.Nanos;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The one connection to Redis. The {@link RedisState}'s thread opens and closes it, and any thread may send on it. */
final class RedisConnection implements ScriptSender {
    /** Redis counts as down once it has been silent for this long. */
    static final Duration SILENCE = Duration.ofMillis(500);

    private static final long LONGEST_REQUEST_SECONDS = 5;

    final String address;
    private final TimeSource clock = TimeSource.system();
    private final AtomicInteger generation = new AtomicInteger();
    private final RedisConnector connector;
    private volatile RedisConnector.@Nullable Connection open;
    private volatile long inUseFrom = Nanos.NEVER;
    private volatile boolean late;
    private volatile @Nullable Throwable failure;

    RedisConnection(String url, KeyNames keys) {
        RedisUrl parsed = new RedisUrl(url, RedisConnector.TIMEOUT);
        this.address = parsed.describe();
        this.connector = new RedisConnector(parsed, keys.switches(), generation::incrementAndGet);
    }

    void connectIfClosed() {
        if (open == null) {
            open = connector.connect();
        }
    }

    void useAfter(long nanos) {
        failure = null;
        generation.incrementAndGet();
        inUseFrom = clock.nanoTime() + nanos;
    }

    /** Takes no more turns from Redis. One that is only full keeps its connection, since the switches still work. */
    void stopUsing(Throwable reason) {
        inUseFrom = Nanos.NEVER;
        failure = reason;
        if (!describe(reason).contains("OOM ")) {
            disconnect();
        }
    }

    private void disconnect() {
        RedisConnector.Connection was = open;
        open = null;
        if (was != null) {
            was.handle().close();
        }
    }

    void shutDown() {
        inUseFrom = Nanos.NEVER;
        disconnect();
        connector.shutDown();
    }

    /** Waits for a script's answer. */
    List<Object> call(Script script, List<String> keys, List<String> arguments)
            throws IOException, InterruptedException {
        return await(send(script, keys, arguments));
    }

    /** Throws what any request has failed with. */
    void throwIfFailed() throws IOException {
        Throwable earlier = failure;
        if (earlier != null) {
            throw new IOException(describe(earlier), earlier);
        }
    }

    void removeField(String key, String field) throws IOException, InterruptedException {
        RedisConnector.Connection now = open;
        if (now == null) {
            throw new IOException("there is no connection");
        }
        await(now.commands().hdel(key, field));
    }

    @Override
    public CompletionStage<List<Object>> send(Script script, List<String> keys, List<String> arguments) {
        RedisConnector.Connection now = open;
        if (now == null) {
            return CompletableFuture.failedFuture(new IOException("there is no connection"));
        }
        CompletionStage<List<Object>> answer;
        try {
            answer = run(now.commands(), script, keys.toArray(String[]::new), arguments.toArray(String[]::new));
        } catch (RuntimeException e) {
            answer = CompletableFuture.failedFuture(e);
        }
        // A window asks one thing at a time, so a request that was never answered would stop it for good.
        return answer.toCompletableFuture()
                .orTimeout(LONGEST_REQUEST_SECONDS, SECONDS)
                .whenComplete((result, thrown) -> {
                    if (thrown == null) {
                        late = false;
                    } else if (now.equals(open)) { // not one of an earlier connection
                        failure = thrown;
                    }
                });
    }

    /** A new primary has none of the scripts, and learns each by running it. */
    private static CompletionStage<List<Object>> run(
            RedisClusterAsyncCommands<String, String> commands, Script script, String[] keys, String[] arguments) {
        return commands.<List<Object>>evalsha(script.digest, ScriptOutputType.MULTI, keys, arguments)
                .exceptionallyCompose(thrown -> Causes.find(thrown, RedisNoScriptException.class) == null
                        ? CompletableFuture.failedFuture(thrown)
                        : commands.eval(script.source, ScriptOutputType.MULTI, keys, arguments));
    }

    @Override
    public boolean isConnected() {
        return open != null && failure == null;
    }

    @Override
    public boolean isInUse() {
        return failure == null && clock.nanoTime() >= inUseFrom;
    }

    @Override
    public boolean isLate() {
        return late;
    }

    @Override
    public void markLate() {
        late = true;
    }

    @Override
    public int generation() {
        return generation.get();
    }

    static String describe(Throwable failure) {
        Throwable root = failure;
        for (int depth = 0; depth < 10 && root.getCause() != null; depth++) {
            root = root.getCause();
        }
        return Logs.oneLine(
                Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName()), 200);
    }

    private static <T> T await(CompletionStage<T> answer) throws IOException, InterruptedException {
        try {
            return answer.toCompletableFuture().get(SILENCE.toMillis(), MILLISECONDS);
        } catch (ExecutionException | CancellationException e) {
            throw new IOException(describe(e), e);
        } catch (TimeoutException e) {
            throw new IOException("no answer in " + SILENCE.toMillis() + " ms");
        }
    }
}
