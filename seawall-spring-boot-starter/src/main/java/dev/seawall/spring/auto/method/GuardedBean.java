package dev.seawall.spring.auto.method;

import dev.seawall.config.ConfigException;
import dev.seawall.spring.Guarded;
import dev.seawall.spring.auto.common.ClassProxies;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.core.InfrastructureProxy;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Guards the public methods of the bean that a dependency's {@code bean} names, as if it had {@link Guarded}. */
final class GuardedBean implements MethodInterceptor {
    private static final Pattern ACCESSOR = Pattern.compile("(?:get|is|set)([A-Z].*)");
    private static final Pattern CONTAINER_CALLBACKS =
            Pattern.compile("org\\.springframework\\.(context|beans|core|aop)\\..*|java\\.lang\\.AutoCloseable");

    /** What {@code opsForValue()} or {@code query()} returns. The calls to the server are made on that. */
    private static final Pattern VIEW = Pattern.compile("org\\.springframework\\.data\\..*(Operations|Operation\\$.*)");

    /** Advice that decides whether a call happens, or on which thread, stays outside the guard. */
    private static final Pattern OUTER_ADVICE = Pattern.compile(
            "org\\.springframework\\.(security\\..*|.*\\.(ExposeInvocation|AnnotationAsyncExecution)Interceptor)");

    private final Class<?> type;
    private final String dependency;
    private final Dependencies dependencies;
    private final Guarded annotation;
    private final Map<Method, MethodInterceptor> methods = new ConcurrentHashMap<>();

    private GuardedBean(Class<?> type, String dependency, Dependencies dependencies) {
        this.type = type;
        this.dependency = dependency;
        this.dependencies = dependencies;
        this.annotation = AnnotationUtils.synthesizeAnnotation(Map.of("value", dependency), Guarded.class, null);
    }

    static Object of(Object bean, String dependency, Dependencies dependencies) {
        GuardedBean guard =
                new GuardedBean(ClassUtils.getUserClass(AopUtils.getTargetClass(bean)), dependency, dependencies);
        TemplateClients.prepare(bean, dependency, dependencies);
        Object proxy = bean instanceof Advised advised && !advised.isFrozen()
                ? guard.addTo(advised)
                : ClassProxies.of(bean, guard);
        if (!TemplateCalls.isTemplate(guard.type)) { // so that what cannot be guarded is logged at the start
            (AopUtils.isCglibProxy(proxy)
                            ? Stream.of(guard.type)
                            : Stream.of(ClassUtils.getAllInterfacesForClass(guard.type)))
                    .flatMap(each -> Stream.of(each.getMethods()))
                    .forEach(guard::interceptorOf);
        }
        return proxy;
    }

    private Object addTo(Advised proxy) {
        Advisor[] present = proxy.getAdvisors();
        int place = IntStream.range(0, present.length)
                        .filter(index -> OUTER_ADVICE
                                .matcher(present[index].getAdvice().getClass().getName())
                                .matches())
                        .max()
                        .orElse(-1)
                + 1;
        Advisor guard = new DefaultPointcutAdvisor(this);
        proxy.addAdvisor(place, guard);
        GuardAdvisor.moveValidationAndCacheOutside(proxy, guard);
        return proxy;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        return interceptorOf(call.getMethod()).invoke(call);
    }

    private MethodInterceptor interceptorOf(Method method) {
        MethodInterceptor known = methods.get(method);
        return known != null ? known : methods.computeIfAbsent(method, this::choose);
    }

    private MethodInterceptor choose(Method method) {
        Class<?> result = method.getReturnType();
        if (result.isInterface() && VIEW.matcher(result.getName()).matches()) {
            return call -> {
                Object view = call.proceed();
                if (view == null) {
                    return null;
                }
                ProxyFactory proxy = new ProxyFactory(result, this);
                proxy.setTarget(view);
                return proxy.getProxy();
            };
        }
        if (method.getName().equals("getConnectionFactory")) { // The application may cast it to its own class.
            return call -> {
                Object factory = call.proceed();
                return factory instanceof InfrastructureProxy ours ? ours.getWrappedObject() : factory;
            };
        }
        if (isLocal(method) || GuardedAnnotations.find(method, type) != null) {
            return MethodInvocation::proceed;
        }
        try {
            var declaration =
                    new GuardedAnnotations.Declaration(GuardedAnnotations.asWritten(method), annotation, true);
            GuardedMethod guarded =
                    new GuardedMethod(type, declaration, dependencies, dependency, TemplateCalls.isTemplate(type));
            return call -> guarded.call((ProxyMethodInvocation) call);
        } catch (ConfigException cannot) {
            dependencies.warnOnce(cannot.problems()
                    .get(0)
                    .replaceFirst("^@Guarded on", Matcher.quoteReplacement("'" + dependency + "' does not guard")));
            return MethodInvocation::proceed;
        }
    }

    /** An open breaker must not keep the bean from being set up or stopped. */
    private boolean isLocal(Method method) {
        Matcher accessor = ACCESSOR.matcher(method.getName());
        return !Modifier.isPublic(method.getModifiers())
                || Modifier.isStatic(method.getModifiers())
                || ReflectionUtils.isObjectMethod(method)
                || (accessor.matches()
                        && method.getParameterCount() == (method.getName().startsWith("set") ? 1 : 0)
                        && ReflectionUtils.findField(type, StringUtils.uncapitalize(accessor.group(1))) != null)
                || (method.getName().equals("shutdown") && method.getParameterCount() == 0)
                || ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                        .flatMap(each -> Stream.of(each.getMethods()))
                        .anyMatch(declared -> declared.getName().equals(method.getName())
                                && declared.getParameterCount() == method.getParameterCount()
                                && (declared.getDeclaringClass() == java.io.Closeable.class
                                        || CONTAINER_CALLBACKS
                                                .matcher(declared.getDeclaringClass()
                                                        .getName())
                                                .matches()));
    }
}
