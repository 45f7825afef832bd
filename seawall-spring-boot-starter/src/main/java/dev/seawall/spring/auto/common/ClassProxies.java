package dev.seawall.spring.auto.common;

import java.lang.reflect.Modifier;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/** Says whether a proxy can keep its target's class, so that the application's casts still work. */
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
}
