package dev.seawall.servlet;

import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.spi.server.IncomingRequest;
import dev.seawall.spi.server.Refusal;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One admitted request, from its first dispatch until its response is complete. */
final class AdmittedRequest {
    final IncomingRequest incoming;
    final AdmittedResponse response;
    private volatile @Nullable AdmittedAsyncContext cycle;
    private volatile Registration deadlineTimer = () -> {};
    private volatile boolean finished;

    AdmittedRequest(IncomingRequest incoming, HttpServletResponse response) {
        this.incoming = incoming;
        this.response = new AdmittedResponse(response, incoming);
    }

    /** Runs the request's first dispatch, or an asynchronous one. */
    void dispatch(HttpServletRequest request, ServletResponse given, FilterChain chain)
            throws IOException, ServletException {
        AdmittedAsyncContext before = cycle;
        try (Registration attached = incoming.context().attach();
                Registration watched = incoming.watchThread()) {
            chain.doFilter(new ContextRequest(request, this), given);
        } catch (Throwable thrown) {
            if (!answer(thrown)) {
                finish(); // Tomcat tells no listener of an asynchronous request that ends this way
                throw thrown;
            }
            AdmittedAsyncContext started = cycle;
            if (started != null && started != before) {
                started.completeIfOpen();
            }
        } finally {
            AdmittedAsyncContext started = cycle;
            if (started == null) {
                response.mark();
                finish();
            } else if (started != before) {
                incoming.leftThread();
                started.onDispatchEnd();
            }
        }
    }

    void onAsyncStarted(AdmittedAsyncContext started) {
        cycle = started;
    }

    /** Runs the task at the request's deadline, in place of any earlier task. */
    void atDeadline(Runnable task) {
        deadlineTimer.close();
        incoming.context().remaining().ifPresent(left -> {
            TimeSource time = TimeSource.system();
            deadlineTimer = time.runAt(time.nanoTime() + left.toNanos(), task);
        });
        if (finished) { // it may have finished before there was a timer to close
            deadlineTimer.close();
        }
    }

    boolean isFinished() {
        return finished;
    }

    /** Turns a guard's exception into a response. Returns false for what the container must deal with. */
    boolean answer(Throwable thrown) throws IOException {
        Refusal refusal = incoming.onThrown(thrown);
        if (refusal == null || response.isCommitted()) {
            response.markFor(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
            return false;
        }
        ProblemResponses.replace(refusal, response);
        return true;
    }

    /** Gives the request's place back. Later calls do nothing. */
    void finish() {
        finished = true;
        deadlineTimer.close();
        try {
            incoming.releasePlace(response.getStatus());
        } finally {
            incoming.finish();
        }
    }
}
