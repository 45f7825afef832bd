package dev.seawall.internal;

import dev.seawall.Registration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Opens and closes users' thread-bound scopes, containing what they throw. */
public final class Registrations {
    public static final Registration NONE = () -> {};

    private Registrations() {}

    /** Opens one scope for each source. The result closes them in reverse. */
    public static <S> Registration openAll(
            List<S> sources, Function<S, Registration> open, Consumer<Throwable> onFailure) {
        Registration opened = NONE;
        for (int i = 0; i < sources.size(); i++) {
            try {
                Registration next = open.apply(sources.get(i));
                opened = next == NONE ? opened : closingFirst(next, opened, onFailure);
            } catch (Throwable thrown) {
                onFailure.accept(thrown);
            }
        }
        return opened;
    }

    static Registration closingFirst(Registration inner, Registration outer, Consumer<Throwable> onFailure) {
        return () -> {
            try {
                inner.close();
            } catch (Throwable thrown) {
                onFailure.accept(thrown);
            }
            outer.close();
        };
    }
}
