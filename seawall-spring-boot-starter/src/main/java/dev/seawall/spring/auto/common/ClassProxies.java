package dev.seawall.spring.auto.common;

import java.lang.reflect.Modifier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes proxies that keep their target's class, so that the application's casts still work. */
public final class ClassProxies {
    private ClassProxies() {}

    /** A final method would run on the proxy's own empty fields. */
    public static boolean canBeSubclassed(Class<?> target) {
        Class<?> type = ClassUtils.getUserClass(target);
        return !org.springframework.core.NativeDetector.inNativeImage()
                && !Modifier.isFinal(type.getModifiers())
                && Stream.of(type.getMethods())
                        .noneMatch(method -> Modifier.isFinal(method.getModifiers())
                                && !Modifier.isStatic(method.getModifiers())
                                && method.getDeclaringClass() != Object.class);
    }

    /** Returns a proxy that has only the target's interfaces if its class is final. */
    public static Object of(Object target, Advice advice) {
        Class<?> type = ClassUtils.getUserClass(target);
        boolean keepsClass =
                !Modifier.isFinal(type.getModifiers()) && !org.springframework.core.NativeDetector.inNativeImage();
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(keepsClass);

        factory.addAdvice(advice);
        Object proxy = factory.getProxy(type.getClassLoader());
        if (keepsClass && !canBeSubclassed(type)) { // final methods read the proxy's own fields
            ReflectionUtils.doWithFields(
                    type,
                    field -> field.set(proxy, field.get(target)),
                    field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible());
        }
        return proxy;
    }
}
