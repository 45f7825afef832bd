package dev.seawall.internal;

import dev.seawall.CallContext;
import dev.seawall.ContextCarrier;
import dev.seawall.Registration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A thread's {@link CallContext}, its class loader and what the carriers read there, ready to be put on another thread. */
public final class CarriedContext {
    public final CallContext context;
    public final List<ContextCarrier> carriers;
    public final Consumer<Throwable> onFailure;
    private final List<Supplier<Registration>> captured;
    private final @Nullable ClassLoader loader = ClassLoaders.current();

    /** Reads the carriers on this thread. What they throw goes to {@code onFailure}. */
    public CarriedContext(CallContext context, List<ContextCarrier> carriers, Consumer<Throwable> onFailure) {
        this.context = context;
        this.carriers = carriers;
        this.onFailure = onFailure;
        this.captured = carriers.isEmpty() ? List.of() : capture(carriers, onFailure);
    }

    private static List<Supplier<Registration>> capture(List<ContextCarrier> carriers, Consumer<Throwable> onFailure) {
        List<Supplier<Registration>> captured = new ArrayList<>();
        for (ContextCarrier carrier : carriers) {
            try {
                captured.add(carrier.capture());
            } catch (Throwable thrown) {
                onFailure.accept(thrown);
            }
        }
        return captured;
    }

    /** Puts all but the call context on this thread, for an attempt, which has a call context of its own. */
    public Registration openCarriers() {
        Registration ownLoader = ClassLoaders.use(loader);
        return captured.isEmpty()
                ? ownLoader
                : Registrations.closingFirst(
                        Registrations.openAll(captured, Supplier::get, onFailure), ownLoader, onFailure);
    }

    /** Runs the action with all of it on this thread. */
    public <R extends @Nullable Object> R get(Supplier<R> action) {
        // The context goes on last, since a carrier may attach one too.
        try (Registration carried = openCarriers();
                Registration attached = context.attach()) {
            return action.get();
        }
    }

    /** Like {@link #get}, with no result. */
    public void run(Runnable action) {
        get(() -> {
            action.run();
            return true;
        });
    }
}
