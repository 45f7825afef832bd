package dev.seawall.internal.call;

import dev.seawall.GuardListener;
import dev.seawall.Registration;
import dev.seawall.internal.ClassLoaders;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A guard's listeners as they come and go. A registration refers to this alone, so it does not keep the guard alive. */
public final class ListenerRegistry {
    /** Null while there are none. */
    public volatile @Nullable ListenerGroup current;

    private final Map<Object, GuardListener> byRegistration = new LinkedHashMap<>();
    private final Consumer<Throwable> onFailure;

    ListenerRegistry(Consumer<Throwable> onFailure) {
        this.onFailure = onFailure;
    }

    public Registration add(GuardListener listener) {
        Object key = new Object();
        change(() -> byRegistration.put(key, listener));
        return () -> change(() -> byRegistration.remove(key));
    }

    private synchronized void change(Runnable change) {
        change.run();
        current = byRegistration.isEmpty()
                ? null
                : new ListenerGroup(List.copyOf(byRegistration.values()), ClassLoaders.current(), onFailure);
    }
}
