package dev.seawall.spring.auto.cache;

import dev.seawall.Operation;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import org.jspecify.annotations.Nullable;

/** Describes a cache's calls to its guard. None is retried, since going to the source is the better second try. */
final class CacheCalls extends CallAdapter<@Nullable Object> {
    static final Operations READ = new Operations("read");
    static final Operations WRITE = new Operations("write");

    /** Clearing a large cache takes far longer than a request may wait. */
    static final Operations SLOW_CLEAR = new Operations("clear", CallTrait.BACKGROUND);

    record Operations(Operation<@Nullable Object> here, Operation<@Nullable Object> onOtherThread) {
        Operations(String route) {
            this(route, CallTrait.SINGLE_ATTEMPT);
        }

        Operations(String route, CallTrait trait) {
            this(
                    Operation.of(new CacheCalls(route, CallTrait.SINGLE_ATTEMPT, trait)),
                    Operation.of(new CacheCalls(route, CallTrait.SINGLE_ATTEMPT, trait, CallTrait.OFF_CALLER_THREAD)));
        }
    }

    private final String route;

    private CacheCalls(String route, CallTrait... traits) {
        super(traits);
        this.route = route;
    }

    @Override
    public String route() {
        return route;
    }

    /** A value that cannot be stored or read is a mistake in the application, which hears of it as it always has. */
    @Override
    public Verdict judgeException(Exception thrown) {
        boolean isMistake = thrown instanceof IllegalArgumentException
                || thrown instanceof IllegalStateException
                || thrown instanceof UnsupportedOperationException
                || thrown instanceof ClassCastException
                || thrown.getClass().getSimpleName().contains("Serialization");
        return isMistake ? Verdict.ANSWER : Verdict.FAILURE;
    }
}
