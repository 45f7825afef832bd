package dev.seawall.internal.call;

import dev.seawall.internal.CallSites;
import dev.seawall.spi.CallAdapter;
import org.jspecify.annotations.Nullable;

/** Works out the route of a call, which only a call in trouble needs. */
final class CallRoutes {
    /** The route of a call that has none. */
    static final String NONE = "";

    /** A callback's route is its class, so each place that calls a guard has its own. A library's wrapper tells nothing. */
    private static final ClassValue<String> OF_CALLBACK = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            return CallSites.isLibraryClass(type) ? NONE : type.getName();
        }
    };

    private CallRoutes() {}

    static String of(CallAdapter<?> adapter, @Nullable Class<?> callback, GuardState guard) {
        try {
            String named = adapter.route();
            return named != null ? named : callback == null ? NONE : OF_CALLBACK.get(callback);
        } catch (RuntimeException thrown) {
            guard.callbackFailures.accept(thrown);
            return NONE;
        }
    }
}
