package dev.seawall.spring.auto.method;

import dev.seawall.CallContext;
import dev.seawall.internal.Daemons;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpTimeoutException;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.InfrastructureProxy;

/**
 * RabbitMQ's client waits for a new connection or channel in a way that neither an interrupt nor the agent can end. So those two
 * steps run on another thread. The conversion and the send stay on the caller's, with its transaction and its context.
 */
final class RabbitChannels implements MethodInterceptor {
    private static final int MOST_AT_ONCE = 1000;

    private final Executor threads = new ThreadPoolExecutor(
            0,
            MOST_AT_ONCE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new Daemons("seawall-rabbit", Thread.currentThread().getContextClassLoader()));
    private final ConnectionFactory factory;
    private volatile @Nullable ConnectionFactory publisher;

    private RabbitChannels(ConnectionFactory factory) {
        this.factory = factory;
    }

    /** Returns false for a factory that may choose its connection or its channel by the thread. */
    static boolean makeWaitsInterruptible(Object bean) {
        RabbitTemplate template = (RabbitTemplate) bean;
        ConnectionFactory factory = template.getConnectionFactory();
        if (factory == null || factory.getClass() != CachingConnectionFactory.class) {
            return false;
        }
        template.setConnectionFactory(new RabbitChannels(factory).proxy());
        return true;
    }

    /**
     * It has only interfaces, since the factory's {@code createConnection} is final. As an {@code InfrastructureProxy}, it finds the
     * channel that a transaction has bound to the factory itself.
     */
    private ConnectionFactory proxy() {
        ProxyFactory proxy = new ProxyFactory(ConnectionFactory.class, InfrastructureProxy.class);
        proxy.setTarget(factory);
        proxy.addAdvice(this);
        return (ConnectionFactory) proxy.getProxy(ConnectionFactory.class.getClassLoader());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        return switch (call.getMethod().getName()) {
            case "getWrappedObject" -> factory;
            case "getPublisherConnectionFactory" ->
                call.proceed() instanceof ConnectionFactory other ? publisherProxy(other) : null;
            case "createChannel" -> onOtherThread(call);
            case "createConnection" -> {
                ProxyFactory connection = new ProxyFactory(java.util.Objects.requireNonNull(onOtherThread(call)));
                connection.addAdvice(this);
                yield connection.getProxy(Connection.class.getClassLoader());
            }
            default -> call.proceed();
        };
    }

    private ConnectionFactory publisherProxy(ConnectionFactory other) {
        ConnectionFactory known = publisher;
        if (known == null) {
            known = new RabbitChannels(other).proxy();
            publisher = known;
        }
        return known;
    }

    private @Nullable Object onOtherThread(MethodInvocation call) throws Throwable {
        Optional<Duration> left = CallContext.current().remaining();
        if (left.isEmpty()) {
            return call.proceed();
        }
        CompletableFuture<@Nullable Object> made = new CompletableFuture<>();
        try {
            threads.execute(() -> make(call, made));
            return made.get(left.get().toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException failed) {
            throw failed.getCause() == null ? failed : failed.getCause();
        } catch (InterruptedException | TimeoutException | RejectedExecutionException gaveUp) {
            if (gaveUp instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            var unused = made.thenAccept(RabbitChannels::giveBack);
            throw new AmqpTimeoutException("No connection or channel in time", gaveUp);
        }
    }

    private static void make(MethodInvocation call, CompletableFuture<@Nullable Object> made) {
        try {
            made.complete(call.proceed());
        } catch (Throwable thrown) {
            made.completeExceptionally(thrown);
        }
    }

    private static void giveBack(@Nullable Object late) {
        try (AutoCloseable closed = (AutoCloseable) late) {
            // Closing puts it into the factory's cache.
        } catch (Exception alreadyBroken) {
            // Then the factory has dropped it.
        }
    }
}
