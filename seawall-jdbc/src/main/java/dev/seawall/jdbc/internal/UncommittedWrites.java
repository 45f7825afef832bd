package dev.seawall.jdbc.internal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.seawall.CallContext;
import dev.seawall.spi.WorkScope;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the attempts that have written in an open transaction from being repeated, since a repeat would write again in
 * the same transaction. An attempt with a transaction of its own has rolled back by the time that it fails, and so is free
 * again.
 */
public final class UncommittedWrites {
    /** Past this many attempts and savepoints the oldest are forgotten, and their attempts are never repeated. */
    private static final int MOST_REMEMBERED = 1000;

    /** The scopes that have written and the savepoints between them, oldest first. */
    private final Deque<Object> history = new ArrayDeque<>(4);

    @GuardedBy("this")
    private @Nullable CallContext lastWriter;

    /** Call it before each statement that may write. */
    @SuppressWarnings("ReferenceEquality")
    public synchronized void wrote() {
        CallContext writer = CallContext.current();
        if (writer != lastWriter && writer != CallContext.empty()) {
            lastWriter = writer;
            WorkScope scope = WorkScope.current();
            scope.forbidRepeats();
            remember(scope);
        }
    }

    public synchronized void setSavepoint(Object savepoint) {
        lastWriter = null;
        remember(savepoint);
    }

    private void remember(Object entry) {
        if (history.size() == MOST_REMEMBERED) {
            history.removeFirst();
        }
        history.add(entry);
    }

    @SuppressWarnings("ReferenceEquality")
    public synchronized void rolledBackTo(Object savepoint) {
        lastWriter = null;
        if (history.stream().anyMatch(entry -> entry == savepoint)) {
            while (history.getLast() != savepoint) {
                releaseLast();
            }
        }
    }

    /** The writes may have taken effect, so their attempts are never repeated. */
    public synchronized void committed() {
        lastWriter = null;
        history.clear();
    }

    /** The writes are undone, or are no longer this object's to watch. */
    public synchronized void release() {
        lastWriter = null;
        while (!history.isEmpty()) {
            releaseLast();
        }
    }

    private void releaseLast() {
        if (history.removeLast() instanceof WorkScope scope) {
            scope.unsafeWorkHadNoEffect();
        }
    }
}
