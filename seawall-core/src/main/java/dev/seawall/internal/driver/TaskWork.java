package dev.seawall.internal.driver;

import dev.seawall.Task;
import dev.seawall.Work;

/** A task as work with a result. It is a class of its own, so that the task can still be told for the call's route. */
public record TaskWork(Task<?> task) implements Work<Boolean, Exception> {
    @Override
    public Boolean call() throws Exception {
        task.run();
        return true;
    }
}
