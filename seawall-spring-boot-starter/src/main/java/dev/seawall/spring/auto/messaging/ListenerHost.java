package dev.seawall.spring.auto.messaging;

import dev.seawall.internal.Causes;
import dev.seawall.internal.Logs;
import dev.seawall.jdbc.internal.Outages;
import dev.seawall.spi.WorkScope;
import dev.seawall.spring.auto.common.ClassProxies;
import dev.seawall.spring.auto.common.Dependencies;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.SmartLifecycle;

/** Makes the listener containers of one messaging library pause in an outage, once they all exist and before any starts. */
abstract class ListenerHost implements SmartLifecycle {
    /** Set while Seawall's consumer runs a listener. */
    static final ThreadLocal<Boolean> ON_SEAWALLS_CONSUMER = new ThreadLocal<>();

    private final ListableBeanFactory beans;
    private boolean adapted;
    private volatile boolean running;

    ListenerHost(ListableBeanFactory beans) {
        this.beans = beans;
    }

    abstract void adaptContainers();

    final <T> Stream<T> beansOf(Class<T> type) {
        return beans.getBeansOfType(type, false, false).values().stream();
    }

    final ListenerPause pauseFor(Object name) {
        return new ListenerPause(Logs.oneLine(String.valueOf(name), 200), beans.getBean(Dependencies.class));
    }

    /** Keeps the target's class where it can, since containers and applications look at it. */
    static Object proxy(Object target, MethodInterceptor interceptor) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.setProxyTargetClass(ClassProxies.canBeSubclassed(target.getClass()));
        proxy.addAdvice(interceptor);
        return proxy.getProxy();
    }

    /** Lets outages past the beans that a listener's annotation can name as its {@code errorHandler}. */
    static BeanPostProcessor passingOutagesBy(Class<?> errorHandlerType) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return !errorHandlerType.isInstance(bean)
                        ? bean
                        : proxy(bean, call -> {
                            for (Object argument : call.getArguments()) {
                                if (call.getMethod().getName().equals("handleError")
                                        && argument instanceof RuntimeException failure
                                        && isWaitedOut(failure)) {
                                    throw failure;
                                }
                            }
                            return call.proceed();
                        });
            }
        };
    }

    private static boolean isWaitedOut(RuntimeException failure) {
        return ON_SEAWALLS_CONSUMER.get() != null
                ? Outages.reasonFor(
                                Causes.of(failure).toList(),
                                WorkScope.current().outageOf().isPresent(),
                                Outages::isKnown)
                        != Outages.Reason.MESSAGE
                : ListenerPause.currentTry()
                        .filter(own -> own.waitsOut(failure))
                        .isPresent();
    }

    @Override
    public final int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public final void start() {
        if (!adapted) {
            adapted = true;
            adaptContainers();
        }
        running = true;
    }

    @Override
    public final void stop() {
        running = false;
    }

    @Override
    public final boolean isRunning() {
        return running;
    }
}
