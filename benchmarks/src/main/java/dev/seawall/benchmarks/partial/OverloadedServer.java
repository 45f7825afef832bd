package dev.seawall.benchmarks.partial;

import dev.seawall.servlet.AdmissionFilter;
import dev.seawall.shed.LoadShedder;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.EnumSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.component.LifeCycle;

/** A Seawall server with default settings, whose handler needs one of a few workers for 40 ms. */
final class OverloadedServer implements AutoCloseable {
    private static final int WORKERS = 8;
    private static final int MILLIS = 40;
    static final int CAPACITY = WORKERS * 1000 / MILLIS;

    final AtomicLong requests = new AtomicLong();
    private final Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

    OverloadedServer() throws Exception {
        ServletContextHandler context = new ServletContextHandler();
        context.addFilter(
                (request, response, chain) -> {
                    requests.incrementAndGet();
                    chain.doFilter(request, response);
                },
                "/*",
                EnumSet.of(DispatcherType.REQUEST));
        context.addFilter(
                AdmissionFilter.builder(LoadShedder.builder("pricing").build())
                        .defaultDeadline(Caller.TIMEOUT)
                        .trust(request -> true)
                        .build(),
                "/*",
                EnumSet.of(DispatcherType.REQUEST));
        context.addServlet(new Work(), "/*");
        server.setHandler(context);
        server.start();
    }

    URI address() {
        return URI.create("http://127.0.0.1:" + server.getURI().getPort());
    }

    @Override
    public void close() {
        LifeCycle.stop(server);
    }

    private static final class Work extends HttpServlet {
        private static final long serialVersionUID = 1L;
        private final Semaphore workers = new Semaphore(WORKERS, true);

        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response) {
            workers.acquireUninterruptibly();
            try {
                Thread.sleep(MILLIS);
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } finally {
                workers.release();
            }
        }
    }
}
