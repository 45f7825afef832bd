package dev.seawall.servlet;

import dev.seawall.internal.Logs;
import dev.seawall.internal.VirtualThreads;
import dev.seawall.shed.LoadShedder;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.System.Logger.Level;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Asks the container for its pool of threads, and how many of them are for requests. The Servlet API cannot say. */
final class ContainerThreads {
    private static final System.Logger LOG = Logs.named("dev.seawall.servlet");
    private static final int USUAL = 200;

    private ContainerThreads() {}

    /** Returns the count, and has the shedder watch the pool's queue. {@code declared} is the user's count, or 0. */
    static int watch(HttpServletRequest request, LoadShedder shedder, int declared) {
        int count = declared;
        Exception problem = null;
        try {
            Object jettys = request.getServletContext().getAttribute("org.eclipse.jetty.server.Executor");
            Object pool = jettys == null ? ofTomcat(request) : jettys;
            if (pool instanceof Executor executor && !VirtualThreads.isVirtual(Thread.currentThread())) {
                shedder.watchQueueOf(executor);
                // Some of Jetty's threads only accept and select.
                String size = jettys != null
                        ? "getMaxAvailableThreads"
                        : pool.getClass().getSimpleName().equals("ThreadPoolExecutor")
                                ? "getMaximumPoolSize"
                                : "getMaxThreads";
                count = declared > 0 ? declared : (int) get(pool, size);
            }
        } catch (ReflectiveOperationException | RuntimeException unknownKind) {
            problem = unknownKind;
        }
        if (count <= 0 && !VirtualThreads.isVirtual(Thread.currentThread())) {
            LOG.log(
                    Level.WARNING,
                    "The admission filter cannot see how many threads the container has, and takes it to be " + USUAL
                            + ". With another number it sheds too early or too late, so set the filter's serverThreads"
                            + (problem == null ? "" : " (" + problem + ")"));
        }
        return count > 0 ? count : USUAL;
    }

    private static @Nullable Object ofTomcat(HttpServletRequest request) throws ReflectiveOperationException {
        Object resources = request.getServletContext().getAttribute("org.apache.catalina.resources");
        if (resources != null) {
            for (Object connector :
                    (Object[]) get(resources, "getContext", "getParent", "getParent", "getService", "findConnectors")) {
                if (get(connector, "getLocalPort").equals(request.getLocalPort())) {
                    return get(connector, "getProtocolHandler", "getExecutor");
                }
            }
        }
        return null;
    }

    private static Object get(Object start, String... getters) throws ReflectiveOperationException {
        Object value = start;
        for (String getter : getters) {
            value = value.getClass().getMethod(getter).invoke(value);
        }
        return value;
    }
}
