package dev.seawall.internal.shed;

import dev.seawall.internal.Daemons;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A lock whose holder can put work off until it has unlocked, such as waking a waiter. It must not be taken twice. */
@SuppressWarnings("serial")
final class DeferringLock extends ReentrantLock {
    private @Nullable List<Runnable> deferred;

    void runAfterUnlock(Runnable task) {
        if (deferred == null) {
            deferred = new ArrayList<>(2);
        }
        deferred.add(task);
    }

    @Override
    public void unlock() {
        List<Runnable> due = deferred;
        deferred = null;
        super.unlock();
        for (int i = 0; due != null && i < due.size(); i++) {
            try {
                due.get(i).run();
            } catch (Throwable thrown) { // the caller may have just been given a place, which only it can give back
                Daemons.report(thrown);
            }
        }
    }
}
