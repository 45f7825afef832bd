package dev.seawall.internal.timeout;

import dev.seawall.internal.Daemons;
import dev.seawall.internal.Rethrow;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Nothing can stop a DNS lookup, so it runs on another thread, and the attempt's wait for it is what ends. */
public final class NameLookups {
    private static final int MOST_AT_ONCE = 256;
    private static final Executor THREADS = new ThreadPoolExecutor(
            0, MOST_AT_ONCE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), new Daemons("seawall-dns"));

    /** Who waits for each lookup, so that a name that hangs holds one thread however often it is asked for. */
    private static final Map<Object, Set<CompletableFuture<InetAddress[]>>> RUNNING = new ConcurrentHashMap<>();

    private NameLookups() {}

    /**
     * Returns the addresses, or null if the caller has to look them up itself.
     *
     * @param lookUp takes the entry of the JDK's cache, and fills it
     */
    @SuppressWarnings("CollectionUndefinedEquality") // a waiter equals only itself
    public static InetAddress @Nullable [] await(SocketWatch watch, String host, Object entry, MethodHandle lookUp)
            throws UnknownHostException {
        CompletableFuture<InetAddress[]> answer = new CompletableFuture<>();
        try {
            watch.begin(SocketWatch.CONNECT, entry, () -> answer.completeExceptionally(givenUp(host)));
            join(entry, lookUp, answer);
            return answer.join();
        } catch (SocketTimeoutException late) {
            throw givenUp(host);
        } catch (RejectedExecutionException allHang) {
            return null;
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof UnknownHostException unknown) {
                // The cause's stack is another thread's, and other callers have the same one.
                throw (UnknownHostException)
                        new UnknownHostException(unknown.getMessage()).initCause(unknown.getCause());
            }
            throw Rethrow.<RuntimeException>unchecked(failed.getCause() == null ? failed : failed.getCause());
        } finally {
            var unused = watch.end(null);
            RUNNING.computeIfPresent(entry, (same, waiters) -> {
                waiters.remove(answer);
                return waiters;
            });
        }
    }

    private static void join(Object entry, MethodHandle lookUp, CompletableFuture<InetAddress[]> answer) {
        RUNNING.compute(entry, (same, known) -> {
            Set<CompletableFuture<InetAddress[]>> waiters = known == null ? ConcurrentHashMap.newKeySet() : known;
            waiters.add(answer);
            if (known == null) {
                THREADS.execute(() -> run(entry, lookUp, waiters));
            }
            return waiters;
        });
    }

    private static void run(Object entry, MethodHandle lookUp, Set<CompletableFuture<InetAddress[]>> waiters) {
        try {
            InetAddress[] addresses;
            try {
                addresses = (InetAddress[]) lookUp.invoke(entry);
            } finally {
                // Waits for a join that is under way, which remove() would not if that is the first.
                RUNNING.compute(entry, (same, known) -> null);
            }
            waiters.forEach(waiter -> waiter.complete(addresses));
        } catch (Throwable thrown) {
            waiters.forEach(waiter -> waiter.completeExceptionally(thrown));
        }
    }

    private static UnknownHostException givenUp(String host) {
        return new UnknownHostException(
                host
                        + ": Seawall's agent gave the lookup up, because the request or the guarded call has timed out or been cancelled");
    }
}
