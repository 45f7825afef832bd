package dev.seawall.benchmarks.overload;

import jakarta.servlet.ServletContainerInitializer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.VirtualThreads;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A real server on loopback, with its default 200 threads. */
enum Container implements Host {
    JETTY,
    TOMCAT,
    /** Its handlers hold no thread. */
    JETTY_ASYNC,
    /** It needs Java 21. */
    JETTY_VIRTUAL;

    private static final int BACKLOG = 1024;

    record Running(int port, AutoCloseable server) {}

    static List<Container> available() {
        return Stream.of(values())
                .filter(container ->
                        container != JETTY_VIRTUAL || Runtime.version().feature() >= 21)
                .toList();
    }

    /** Returns the threads that a simulation of it has, where 0 is no end of them. */
    int threads() {
        return this == JETTY || this == TOMCAT ? Traffic.SERVER_THREADS : 0;
    }

    @Override
    public Running serve(Traffic traffic, Defence defence) throws Exception {
        return defence.start(this, traffic);
    }

    Running start(ServletContainerInitializer application) throws Exception {
        return this == TOMCAT ? tomcat(application) : jetty(application);
    }

    private Running jetty(ServletContainerInitializer application) throws Exception {
        QueuedThreadPool threads = new QueuedThreadPool();
        if (this == JETTY_VIRTUAL) {
            threads.setVirtualThreadsExecutor(VirtualThreads.getDefaultVirtualThreadsExecutor());
        }
        Server server = new Server(threads);
        ServerConnector connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        connector.setAcceptQueueSize(BACKLOG);
        server.addConnector(connector);
        ServletContextHandler context = new ServletContextHandler();
        context.addServletContainerInitializer(application);
        server.setHandler(context);
        server.start();
        return new Running(connector.getLocalPort(), server::stop);
    }

    private static Running tomcat(ServletContainerInitializer application) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setBaseDir(Files.createDirectories(Path.of("benchmarks", "target", "tomcat"))
                .toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("acceptCount", String.valueOf(BACKLOG));
        tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
        tomcat.addContext("", null).addServletContainerInitializer(application, null);
        tomcat.start();
        return new Running(tomcat.getConnector().getLocalPort(), () -> {
            tomcat.stop();
            tomcat.destroy();
        });
    }
}
