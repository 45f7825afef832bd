package dev.seawall.servlet;

import dev.seawall.spi.http.HeaderNames;
import dev.seawall.spi.server.IncomingRequest;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;

/** Adds {@code Seawall-Retry: no} to a failure that must not be repeated, at each step that may lead to a commit, and watches for the first byte. */
final class AdmittedResponse extends HttpServletResponseWrapper {
    private final IncomingRequest incoming;
    private final FirstByte firstByte;

    AdmittedResponse(HttpServletResponse response, IncomingRequest incoming) {
        super(response);
        this.incoming = incoming;
        this.firstByte = new FirstByte(response, incoming);
    }

    /** Returns the same marking for the response of a later dispatch. */
    AdmittedResponse around(HttpServletResponse later) {
        return new AdmittedResponse(later, incoming);
    }

    void markFor(int status) {
        incoming.beforeOutput();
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
        return firstByte.watch(super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        mark();
        return firstByte.watch(super.getWriter());
    }

    @Override
    public void flushBuffer() throws IOException {
        mark();
        firstByte.beforeFlush();
        super.flushBuffer();
    }
}
