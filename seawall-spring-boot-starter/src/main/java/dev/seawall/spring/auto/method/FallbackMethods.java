package dev.seawall.spring.auto.method;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ExceptionDepthComparator;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The overloads of one method's fallback, by the exception that each takes. */
final class FallbackMethods {
    private record Candidate(Method method, @Nullable List<Class<?>> arguments, boolean takesFailure) {
        boolean takesArguments() {
            return arguments != null;
        }

        /** Chooses as the compiler would, and prefers one that takes the arguments. */
        Candidate orMoreSpecific(Candidate other) {
            boolean otherWins = other.arguments != null
                    && (arguments == null
                            || (!arguments.equals(other.arguments) && accepts(arguments, other.arguments)));
            return otherWins ? other : this;
        }
    }

    private final Map<Class<? extends Throwable>, Candidate> byFailure = new HashMap<>();
    private final Method guarded;
    private @Nullable Candidate forAnyFailure;

    /** @throws IllegalArgumentException if one that takes the right parameters returns the wrong type */
    FallbackMethods(Class<?> beanType, Method guarded, String name) {
        this.guarded = guarded;
        List<Class<?>> wanted = parametersOf(guarded, beanType);
        for (Method declared : ReflectionUtils.getUniqueDeclaredMethods(
                beanType, each -> each.getName().equals(name) && !each.isBridge())) {
            Method method = GuardedAnnotations.asWritten(declared);
            List<Class<?>> given = parametersOf(method, beanType);
            Class<?> last = given.isEmpty() ? Void.class : given.get(given.size() - 1);
            if (method.equals(guarded)) {
                continue;
            }
            boolean takesFailure = !accepts(given, wanted) && Throwable.class.isAssignableFrom(last);
            List<Class<?>> arguments = takesFailure ? given.subList(0, given.size() - 1) : given;
            if (arguments.equals(wanted)) {
                requireFit(method, beanType);
            }
            boolean takesArguments = accepts(arguments, wanted);
            if (!fits(method, beanType) || !(takesArguments || (takesFailure && arguments.isEmpty()))) {
                continue;
            }
            Candidate found = new Candidate(method, takesArguments ? arguments : null, takesFailure);
            if (takesFailure) {
                byFailure.merge(last.asSubclass(Throwable.class), found, Candidate::orMoreSpecific);
            } else {
                forAnyFailure = forAnyFailure == null ? found : forAnyFailure.orMoreSpecific(found);
            }
        }
    }

    /** With the bean's own types in place of type variables. */
    private static List<Class<?>> parametersOf(Method method, Class<?> beanType) {
        return IntStream.range(0, countParameters(method))
                .<Class<?>>mapToObj(index -> ResolvableType.forMethodParameter(method, index, beanType)
                        .resolve(method.getParameterTypes()[index]))
                .toList();
    }

    /** Without the one that Kotlin adds to a suspending function. */
    private static int countParameters(Method method) {
        return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    }

    private static boolean accepts(List<Class<?>> parameters, List<Class<?>> arguments) {
        return parameters.size() == arguments.size()
                && IntStream.range(0, parameters.size())
                        .allMatch(index -> ClassUtils.isAssignable(parameters.get(index), arguments.get(index)));
    }

    private boolean fits(Method fallback, Class<?> beanType) {
        return ResolvableType.forMethodReturnType(guarded, beanType)
                        .isAssignableFromResolvedPart(ResolvableType.forMethodReturnType(fallback, beanType))
                && (KotlinDetector.isSuspendingFunction(guarded) || !KotlinDetector.isSuspendingFunction(fallback));
    }

    private void requireFit(Method fallback, Class<?> beanType) {
        if (!fits(fallback, beanType)) {
            throw new IllegalArgumentException("it returns " + ResolvableType.forMethodReturnType(guarded, beanType)
                    + ", but its fallback '" + fallback.getName() + "' returns "
                    + ResolvableType.forMethodReturnType(fallback, beanType));
        }
    }

    boolean isEmpty() {
        return byFailure.isEmpty() && forAnyFailure == null;
    }

    /** Returns what the closest fallback does, or throws the failure if none takes it. */
    @Nullable
    Object call(ProxyMethodInvocation invocation, Exception failure) throws Throwable {
        List<Class<? extends Throwable>> taking = byFailure.keySet().stream()
                .filter(type -> type.isInstance(failure))
                .toList();
        Candidate chosen = taking.isEmpty()
                ? forAnyFailure
                : byFailure.get(ExceptionDepthComparator.findClosestMatch(taking, failure));
        if (chosen == null) {
            throw failure;
        }
        List<@Nullable Object> given = Arrays.asList(invocation.getArguments());
        List<@Nullable Object> arguments =
                new ArrayList<>(given.subList(0, chosen.takesArguments() ? countParameters(guarded) : 0));
        if (chosen.takesFailure()) {
            arguments.add(failure);
        }
        if (KotlinDetector.isSuspendingFunction(chosen.method())) {
            arguments.add(given.get(given.size() - 1));
        }
        return invoke(chosen.method(), invocation, arguments.toArray());
    }

    private static @Nullable Object invoke(
            Method method, ProxyMethodInvocation invocation, @Nullable Object[] arguments) throws Throwable {
        Object proxy = invocation.getProxy();
        Object target = requireNonNull(invocation.getThis());
        if (method.isDefault() && Proxy.isProxyClass(target.getClass()) && method.getAnnotations().length == 0) {
            // Feign would put even a default method behind the breaker that has just refused.
            Class<?> owner = method.getDeclaringClass();
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                    .unreflectSpecial(method, owner)
                    .bindTo(proxy)
                    .invokeWithArguments(arguments);
        }
        Method offered = method.getDeclaringClass().isInstance(proxy)
                ? method
                : ClassUtils.getInterfaceMethodIfPossible(method, target.getClass());
        return isIntercepted(offered, proxy)
                ? AopUtils.invokeJoinpointUsingReflection(proxy, offered, arguments)
                : AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
    }

    /** Through the proxy, a fallback's own annotations apply. One that the proxy cannot override would find its fields empty. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isIntercepted(Method method, Object proxy) {
        int modifiers = method.getModifiers();
        Class<?> owner = method.getDeclaringClass();
        return owner.isInstance(proxy)
                && (modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0
                && (Modifier.isPublic(modifiers)
                        || Modifier.isProtected(modifiers)
                        || (owner.getClassLoader() == proxy.getClass().getClassLoader()
                                && owner.getPackageName()
                                        .equals(proxy.getClass().getPackageName())));
    }

    /** Returns a fallback with an annotation that no proxy can apply to it. */
    Optional<Method> withIdleAnnotation() {
        return Stream.concat(byFailure.values().stream(), Stream.ofNullable(forAnyFailure))
                .map(Candidate::method)
                .filter(method -> (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0)
                .filter(method -> Stream.of(method.getAnnotations())
                        .anyMatch(annotation ->
                                annotation.annotationType().getSimpleName().matches("Guarded|Transactional|Cach.*")))
                .findFirst();
    }
}
