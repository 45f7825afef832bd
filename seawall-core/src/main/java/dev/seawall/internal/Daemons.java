package dev.seawall.internal;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Makes daemon threads that keep nothing of the request that happened to start them. */
public final class Daemons implements ThreadFactory {
    private final String name;
    private final @Nullable ClassLoader loader;
    private final AtomicLong made = new AtomicLong();

    /** For threads that all applications in the JVM share. */
    public Daemons(String name) {
        this(name, Daemons.class.getClassLoader());
    }

    /** For threads that run one application's code, which needs that application's context class loader. */
    public Daemons(String name, @Nullable ClassLoader loader) {
        this.name = name;
        this.loader = loader;
    }

    @Override
    public Thread newThread(Runnable task) {
        Thread thread = new Thread(null, task, name + "-" + made.incrementAndGet(), 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(loader);
        return thread;
    }

    /** Shows what a task threw, as if it had ended its thread. It never throws, so that the thread can go on. */
    public static void report(Throwable thrown) {
        try {
            Thread self = Thread.currentThread();
            self.getUncaughtExceptionHandler().uncaughtException(self, thrown);
        } catch (Throwable alsoThrown) {
            // The handler is broken or the heap is full, so there is nobody left to tell.
        }
    }
}
