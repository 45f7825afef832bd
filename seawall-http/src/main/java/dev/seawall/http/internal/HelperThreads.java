package dev.seawall.http.internal;

import dev.seawall.internal.Daemons;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Threads for the waits that nothing can end from outside, so that the caller can walk away from them. */
public final class HelperThreads {
    private static final int MAX_THREADS = 1024;

    /** Past the bound the caller waits itself, for as long as the client's read timeout allows. */
    private static final Executor POOL = new ThreadPoolExecutor(
            0,
            MAX_THREADS,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new Daemons("seawall-http-read"),
            new ThreadPoolExecutor.CallerRunsPolicy());

    private HelperThreads() {}

    public static void execute(Runnable task) {
        POOL.execute(task);
    }
}
