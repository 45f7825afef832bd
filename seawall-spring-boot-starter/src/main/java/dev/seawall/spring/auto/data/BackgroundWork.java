package dev.seawall.spring.auto.data;

import java.util.stream.Stream;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Recognises a listener or a job by its stack. No hook of Spring's would do: a container's own transaction and a scheduler's
 * lock borrow their connections before any hook has run, and an error handler borrows after.
 */
final class BackgroundWork {
    private static final int DEEPEST_FRAME = 2000;
    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    private static final boolean HAS_WEB = ClassUtils.isPresent(
            "org.springframework.web.context.request.RequestContextHolder", BackgroundWork.class.getClassLoader());

    private static final ClassValue<Boolean> RUNS_BACKGROUND_WORK = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Stream.of(
                            "org.springframework.kafka.listener.",
                            "org.springframework.amqp.rabbit.listener.",
                            "org.springframework.jms.listener.",
                            "org.springframework.scheduling.support.",
                            "org.springframework.scheduling.config.Task",
                            "org.quartz.core.JobRunShell")
                    .anyMatch(type.getName()::startsWith);
        }
    };

    private BackgroundWork() {}

    static boolean isOnThisThread() {
        // A request is spared the walk. A job that has a deadline is still a job, so the deadline proves nothing.
        boolean inRequest = HAS_WEB && RequestContextHolder.getRequestAttributes() != null;
        return !inRequest
                && STACK.walk(frames -> frames.limit(DEEPEST_FRAME)
                        .anyMatch(frame -> RUNS_BACKGROUND_WORK.get(frame.getDeclaringClass())));
    }
}
