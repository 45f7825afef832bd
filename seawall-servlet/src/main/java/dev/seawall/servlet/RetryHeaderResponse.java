package dev.seawall.servlet;

import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.IncomingRequest;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;

/** Adds {@code Seawall-Retry: no} to a failure that must not be repeated, at each step that may lead to a commit. */
final class RetryHeaderResponse extends HttpServletResponseWrapper {
    private final IncomingRequest incoming;

    RetryHeaderResponse(HttpServletResponse response, IncomingRequest incoming) {
        super(response);
        this.incoming = incoming;
    }

    /** Returns the same marking for the response of a later dispatch. */
    RetryHeaderResponse around(HttpServletResponse later) {
        return new RetryHeaderResponse(later, incoming);
    }

    void markFor(int status) {
        if (incoming.forbidsRetry(status) && !isCommitted()) {
            setHeader(HeaderNames.RETRY, HeaderNames.RETRY_NO);
        }
        if (status >= 400 && containsHeader(HeaderNames.REFUSED) && !isCommitted()) {
            setHeader(HeaderNames.REFUSED_METHOD, HeaderNames.NONE);
        }
    }

    void mark() {
        markFor(getStatus());
    }

    @Override
    public void setStatus(int status) {
        super.setStatus(status);
        markFor(status);
    }

    @Override
    public void sendError(int status) throws IOException {
        markFor(status);
        super.sendError(status);
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        markFor(status);
        super.sendError(status, message);
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        mark();
        return super.getOutputStream();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        mark();
        return super.getWriter();
    }

    @Override
    public void flushBuffer() throws IOException {
        mark();
        super.flushBuffer();
    }
}
