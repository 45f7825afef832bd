package dev.seawall.messaging;

import dev.seawall.CallTimeoutException;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Task;
import dev.seawall.messaging.internal.consumer.ConsumerSettings;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.WorkScope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One run of the handler on one message, inside the interceptors and under the deadline. */
final class HandlerInvocation {
    /** So that the log does not say that nothing will retry it. */
    private static final Operation<Boolean> ONCE = Operation.of(new CallAdapter<>(CallTrait.SINGLE_ATTEMPT) {});

    private final MessageHandler handler;
    private final List<MessageInterceptor> innermostFirst;
    private final Guard deadline;
    private final Message message;
    private boolean ran;
    private boolean metOutage;
    private @Nullable Throwable failure;
    private @Nullable Throwable fromHandler;

    HandlerInvocation(
            MessageHandler handler, List<MessageInterceptor> innermostFirst, Guard deadline, Message message) {
        this.handler = handler;
        this.innermostFirst = innermostFirst;
        this.deadline = deadline;
        this.message = message;
    }

    /** Returns why it failed, or null if the work is done. */
    ConsumerSettings.@Nullable Thrown run() {
        Throwable thrown = intercepted();
        return thrown == null ? null : new ConsumerSettings.Thrown(thrown, metOutage);
    }

    private @Nullable Throwable intercepted() {
        Task<Exception> task = this::underDeadline;
        for (MessageInterceptor interceptor : innermostFirst) {
            Task<Exception> inner = task;
            task = () -> interceptor.intercept(message, inner);
        }
        try {
            task.run();
        } catch (Throwable thrown) {
            return ran ? failure : thrown;
        }
        return ran ? failure : new IllegalStateException("An interceptor did not run the handling");
    }

    private void underDeadline() throws Exception {
        ran = true;
        try {
            deadline.call(ONCE, this::callHandler);
            failure = null;
        } catch (Throwable thrown) {
            failure = thrown;
            if (thrown instanceof CallTimeoutException timeout && !timeout.equals(fromHandler)) {
                // Our own timer fired. That is no outage, unless what the handler threw then says so.
                failure = new TooSlow(timeout, fromHandler);
            }
            throw thrown;
        }
    }

    private Boolean callHandler() throws Exception {
        try {
            handler.handle(message);
            return true;
        } catch (Throwable thrown) {
            fromHandler = thrown;
            metOutage = WorkScope.current().outageOf().isPresent();
            throw thrown;
        }
    }

    private static final class TooSlow extends Exception {
        private static final long serialVersionUID = 1L;

        TooSlow(CallTimeoutException timeout, @Nullable Throwable fromHandler) {
            super(timeout.getMessage(), fromHandler, false, false);
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString") // this private class's name would tell a reader nothing
        public String toString() {
            return "the handler of " + getMessage();
        }
    }
}
