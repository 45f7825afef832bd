package dev.seawall.servlet;

import dev.seawall.Registration;
import dev.seawall.spi.server.Refusal;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One {@code startAsync} of an admitted request. It carries the call context to the container's threads, ends at the
 * deadline unless its response has begun, and knows whether the application has answered, which containers do not tell alike.
 */
final class AdmittedAsyncContext implements AsyncContext {
    private final AsyncContext container;
    private final ServletResponse response;
    private final AdmittedRequest admittedRequest;
    private final List<ListenerAdapter> listeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean timedOut = new AtomicBoolean();
    private volatile boolean answered;

    AdmittedAsyncContext(AsyncContext container, ServletResponse response, AdmittedRequest admittedRequest) {
        this.container = container;
        this.response = response;
        this.admittedRequest = admittedRequest;
    }

    void begin() {
        admittedRequest.onAsyncStarted(this);
    }

    /** Listens last, so that the application's own listeners get the first chance to answer a timeout. */
    void onDispatchEnd() {
        try {
            container.addListener(new CompletionListener());
            admittedRequest.atDeadline(this::timeOutUnlessBegun);
        } catch (IllegalStateException alreadyComplete) {
            admittedRequest.finish();
        }
    }

    /** The container's own timeout will not do for the deadline: it could not be taken back once a stream has begun. */
    private void timeOutUnlessBegun() {
        try {
            if (isUnanswered()) {
                container.start(this::timeOut);
            }
        } catch (IllegalStateException justCompleted) {
            // The request needs no timeout any more.
        }
    }

    private boolean isUnanswered() {
        return !answered
                && !admittedRequest.isFinished()
                && admittedRequest.incoming.context().isExpired()
                && !response.isCommitted();
    }

    private void timeOut() {
        if (!isUnanswered() || timedOut.getAndSet(true)) {
            return;
        }
        admittedRequest.incoming.onTimeout();
        try {
            try {
                for (ListenerAdapter adapter : listeners) {
                    adapter.listener.onTimeout(adapter.timeoutEvent);
                }
            } finally {
                answerTimeout();
            }
        } catch (IOException unwritable) {
            throw new UncheckedIOException(unwritable);
        }
    }

    /** A body that has begun is left to the container: completing it would pass a part off as the whole. */
    private void answerTimeout() throws IOException {
        if (!answered && !admittedRequest.response.isCommitted()) {
            ProblemResponses.replace(Refusal.OUT_OF_TIME, admittedRequest.response);
            complete();
        }
    }

    void completeIfOpen() {
        if (!answered) {
            complete();
        }
    }

    @Override
    public void start(Runnable task) {
        container.start(() -> {
            try (Registration attached = admittedRequest.incoming.context().attach()) {
                task.run();
            } catch (RuntimeException thrown) {
                if (answered || !answer(thrown)) {
                    throw thrown;
                }
                complete();
            }
        });
    }

    private boolean answer(RuntimeException thrown) {
        try {
            return admittedRequest.answer(thrown);
        } catch (IOException unwritable) {
            throw new UncheckedIOException(unwritable);
        }
    }

    @Override
    public void complete() {
        if (!answered) {
            answered = true;
            admittedRequest.response.mark();
        }
        container.complete();
    }

    @Override
    public void dispatch() {
        answered = true;
        container.dispatch();
    }

    @Override
    public void dispatch(String path) {
        answered = true;
        container.dispatch(path);
    }

    @Override
    public void dispatch(ServletContext context, String path) {
        answered = true;
        container.dispatch(context, path);
    }

    @Override
    public void addListener(AsyncListener listener) {
        container.addListener(adapt(listener, new AsyncEvent(this)));
    }

    @Override
    public void addListener(AsyncListener listener, ServletRequest request, ServletResponse supplied) {
        container.addListener(adapt(listener, new AsyncEvent(this, request, supplied)), request, supplied);
    }

    private ListenerAdapter adapt(AsyncListener listener, AsyncEvent timeoutEvent) {
        ListenerAdapter adapter = new ListenerAdapter(listener, timeoutEvent);
        listeners.add(adapter);
        return adapter;
    }

    @Override
    public <T extends AsyncListener> T createListener(Class<T> type) throws ServletException {
        return container.createListener(type);
    }

    @Override
    public ServletRequest getRequest() {
        return container.getRequest();
    }

    @Override
    public ServletResponse getResponse() {
        container.getResponse(); // throws once the cycle is over, when the response may be another request's
        return response;
    }

    @Override
    public boolean hasOriginalRequestAndResponse() {
        return container.hasOriginalRequestAndResponse();
    }

    @Override
    public void setTimeout(long millis) {
        container.setTimeout(millis);
    }

    @Override
    public long getTimeout() {
        return container.getTimeout();
    }

    /** Shows the application's listener this cycle instead of the container's, so that its answer is seen. */
    private final class ListenerAdapter implements AsyncListener {
        private final AsyncListener listener;

        private final AsyncEvent timeoutEvent;

        ListenerAdapter(AsyncListener listener, AsyncEvent timeoutEvent) {
            this.timeoutEvent = timeoutEvent;
            this.listener = listener;
        }

        private AsyncEvent ours(AsyncEvent event) {
            return new AsyncEvent(
                    AdmittedAsyncContext.this,
                    event.getSuppliedRequest(),
                    event.getSuppliedResponse(),
                    event.getThrowable());
        }

        @Override
        public void onComplete(AsyncEvent event) throws IOException {
            listener.onComplete(ours(event));
        }

        @Override
        public void onTimeout(AsyncEvent event) throws IOException {
            if (!timedOut.get()) {
                listener.onTimeout(ours(event));
            }
        }

        @Override
        public void onError(AsyncEvent event) throws IOException {
            listener.onError(ours(event));
        }

        @Override
        public void onStartAsync(AsyncEvent event) throws IOException {
            listener.onStartAsync(event);
        }
    }

    /** Gives the place back when the response is complete. */
    private final class CompletionListener implements AsyncListener {
        @Override
        public void onComplete(AsyncEvent event) {
            admittedRequest.finish();
        }

        @Override
        public void onTimeout(AsyncEvent event) throws IOException {
            if (!timedOut.getAndSet(true)) {
                admittedRequest.incoming.onTimeout();
                answerTimeout();
            }
        }

        @Override
        public void onError(AsyncEvent event) {
            admittedRequest.finish();
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            // A new cycle drops its listeners, and the filter may not be mapped to the dispatch that began it.
            event.getAsyncContext().addListener(this);
        }
    }
}
