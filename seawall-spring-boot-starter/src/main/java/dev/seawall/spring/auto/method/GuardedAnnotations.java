package dev.seawall.spring.auto.method;

import static java.util.Objects.requireNonNull;

import dev.seawall.spring.Guarded;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** Says which methods of a bean's class {@link Guarded} applies to. */
final class GuardedAnnotations extends StaticMethodMatcherPointcut {
    static final GuardedAnnotations POINTCUT = new GuardedAnnotations();

    private static final Map<Class<?>, Map<Method, Declaration>> BY_TYPE = new ConcurrentReferenceHashMap<>();

    record Declaration(Method method, Guarded guarded, boolean isOnTheType) {}

    private GuardedAnnotations() {}

    @Override
    public boolean matches(Method method, Class<?> type) {
        return find(method, type) != null;
    }

    static @Nullable Declaration find(Method called, Class<?> type) {
        Map<Method, Declaration> all = in(type);
        return all.isEmpty() ? null : all.get(AopUtils.getMostSpecificMethod(called, ClassUtils.getUserClass(type)));
    }

    static Map<Method, Declaration> in(Class<?> type) {
        return BY_TYPE.computeIfAbsent(ClassUtils.getUserClass(type), GuardedAnnotations::read);
    }

    private static Map<Method, Declaration> read(Class<?> type) {
        Map<Method, Declaration> found = new LinkedHashMap<>();
        if (!AnnotationUtils.isCandidateClass(type, Guarded.class)) {
            return found;
        }
        List<MergedAnnotation<Guarded>> onTypes =
                MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream(Guarded.class)
                        .toList();
        for (Method method : ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
            Guarded own = AnnotatedElementUtils.findMergedAnnotation(method, Guarded.class);
            Guarded guarded = own != null
                    ? own
                    : onTypes.stream()
                            .filter(annotation ->
                                    offers((Class<?>) requireNonNull(annotation.getSource()), type, method))
                            .map(MergedAnnotation::synthesize)
                            .findFirst()
                            .orElse(null);
            if (guarded != null) {
                found.put(
                        AopUtils.getMostSpecificMethod(method, type),
                        new Declaration(asWritten(method), guarded, own == null));
            }
        }
        Set<String> fallbacks =
                found.values().stream().map(each -> each.guarded().fallback()).collect(Collectors.toSet());
        found.values()
                .removeIf(each ->
                        each.isOnTheType() && fallbacks.contains(each.method().getName()));
        return found;
    }

    /** An annotated class covers what its subclasses add too, and an interface only its own methods. */
    private static boolean offers(Class<?> annotated, Class<?> type, Method method) {
        return Modifier.isPublic(method.getModifiers())
                && !Modifier.isStatic(method.getModifiers())
                && !ReflectionUtils.isObjectMethod(method)
                && (!annotated.isInterface()
                        || Stream.of(annotated.getMethods())
                                .anyMatch(declared -> AopUtils.getMostSpecificMethod(declared, type)
                                        .equals(AopUtils.getMostSpecificMethod(method, type))));
    }

    /** A Feign client or an HTTP interface is a generated class, whose methods are final and have lost their generics. */
    static Method asWritten(Method method) {
        return Proxy.isProxyClass(method.getDeclaringClass())
                ? ClassUtils.getInterfaceMethodIfPossible(method, method.getDeclaringClass())
                : method;
    }
}
