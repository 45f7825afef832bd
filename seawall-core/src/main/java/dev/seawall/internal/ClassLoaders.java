package dev.seawall.internal;

import dev.seawall.Registration;
import org.jspecify.annotations.Nullable;

/** Lets users' code find its own classes on Seawall's threads, whose context class loader is Seawall's. */
public final class ClassLoaders {
    private ClassLoaders() {}

    public static @Nullable ClassLoader current() {
        return Thread.currentThread().getContextClassLoader();
    }

    /** Makes the loader this thread's until the result is closed. */
    @SuppressWarnings("ReferenceEquality")
    public static Registration use(@Nullable ClassLoader loader) {
        Thread self = Thread.currentThread();
        ClassLoader before = self.getContextClassLoader();
        if (before == loader) {
            return Registrations.NONE;
        }
        self.setContextClassLoader(loader);
        return () -> self.setContextClassLoader(before);
    }

    /** Returns a hook that is closed with this thread's loader, on whichever thread. */
    @SuppressWarnings("ReferenceEquality")
    public static AutoCloseable bind(AutoCloseable hook) {
        ClassLoader loader = current();
        if (loader == ClassLoaders.class.getClassLoader()) {
            return hook;
        }
        return () -> {
            try (Registration used = use(loader)) {
                hook.close();
            }
        };
    }
}
