package dev.seawall.spring.auto.method;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Operation;
import dev.seawall.Registration;
import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.Causes;
import dev.seawall.internal.Rethrow;
import dev.seawall.spi.CallTrait;
import dev.seawall.spring.Guarded;
import dev.seawall.spring.auto.common.Dependencies;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One {@link Guarded} method, checked once and then called through its guard. */
@SuppressWarnings("NullAway") // results are null where the method's are
final class GuardedMethod {
    /** Results that stand for work which is still to be done, by name since most are from optional libraries. */
    private static final Set<String> DEFERRED_TYPES = Set.of(
            "java.util.concurrent.Future",
            "java.util.concurrent.Callable",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "org.reactivestreams.Publisher",
            "io.reactivex.rxjava3.core.ObservableSource",
            "io.reactivex.rxjava3.core.SingleSource",
            "io.reactivex.rxjava3.core.MaybeSource",
            "io.reactivex.rxjava3.core.CompletableSource",
            "io.smallrye.mutiny.Uni",
            "kotlinx.coroutines.flow.Flow");

    private static final boolean HAS_REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", GuardedMethod.class.getClassLoader());
    private static final String FALLS_BACK_FURTHER_OUT = FallbackDue.class.getName();
    private static final DefaultParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final Method method;
    private final Dependencies dependencies;
    private final String dependency;
    private final Operation<Object> operation;
    private final Operation<Object> inTransaction;
    private final ResultKind result;
    private final boolean suspends;
    private final boolean joinsTransactions;
    private final @Nullable Expression key;
    private final FallbackMethods fallbacks;

    /** Takes the guard's decision to fall back out past the cache, which stores nothing for a call that throws. */
    @SuppressWarnings("serial")
    private static final class FallbackDue extends RuntimeException {
        final Exception failure;
        final CallContext context = CallContext.current();

        FallbackDue(Exception failure) {
            super("The guard's fallback is due", null, false, false);
            this.failure = failure;
        }
    }

    GuardedMethod(
            Class<?> beanType,
            GuardedAnnotations.Declaration declaration,
            Dependencies dependencies,
            String dependency) {
        this(beanType, declaration, dependencies, dependency, false);
    }

    GuardedMethod(
            Class<?> beanType,
            GuardedAnnotations.Declaration declaration,
            Dependencies dependencies,
            String dependency,
            boolean isOfTemplate) {
        Guarded guarded = declaration.guarded();
        this.method = declaration.method();
        this.dependencies = dependencies;
        this.dependency = dependency;
        String route = method.getDeclaringClass().getSimpleName() + "." + method.getName();
        Operation.Builder<Object> builder = Operation.builder().route(route);
        if (isOfTemplate) {
            boolean isUnsafe = TemplateCalls.sends(method)
                    && !dependencies.valuesAtTheStart(dependency).isOn(Keys.IDEMPOTENT);
            inTransaction = TemplateCalls.of(route, isUnsafe ? CallTrait.UNSAFE : CallTrait.SINGLE_ATTEMPT);
            operation = isUnsafe ? inTransaction : TemplateCalls.of(route);
        } else {
            inTransaction = OuterTransaction.once(route);
            operation = (guarded.idempotent() ? builder.idempotent(true) : builder).build();
        }
        if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
            throw refusal("a proxy cannot guard a private, static or final method");
        }
        suspends = KotlinDetector.isSuspendingFunction(method);
        joinsTransactions = OuterTransaction.canReach(method);
        result = isOfTemplate && method.getReturnType() == CompletableFuture.class ? new QueuedSend() : resultKind();
        try {
            dependencies.config.guard(dependency);
            key = guarded.key().isEmpty() ? null : new SpelExpressionParser().parseExpression(guarded.key());
            fallbacks = new FallbackMethods(beanType, method, guarded.fallback());
        } catch (ConfigException unknown) {
            throw refusal(unknown.problems().get(0));
        } catch (IllegalArgumentException | ParseException mistake) {
            throw refusal(mistake.getMessage());
        }
        checkKey(guarded.key());
        checkFallback(beanType, declaration);
    }

    private ResultKind resultKind() {
        Class<?> type = method.getReturnType();
        if (type == CompletionStage.class || type == CompletableFuture.class) {
            return ResultKind.STAGE;
        }
        ResultKind reactive = HAS_REACTOR ? ReactiveResult.of(method) : null;
        if (suspends
                && (reactive == null
                        || !ClassUtils.isPresent(
                                "kotlinx.coroutines.reactor.MonoKt",
                                method.getDeclaringClass().getClassLoader()))) {
            throw refusal(
                    "Spring's proxies need kotlinx-coroutines-reactor for a suspending function; add that dependency");
        }
        if (reactive == null && isDeferred(type)) {
            throw refusal("its work goes on after it returns " + type.getSimpleName()
                    + ", where no guard can follow; block, or return a CompletionStage, a Mono or a Flux");
        }
        return reactive == null ? ResultKind.BLOCKING : reactive;
    }

    private static boolean isDeferred(Class<?> type) {
        return DEFERRED_TYPES.contains(type.getName())
                || Stream.of(type.getInterfaces()).anyMatch(GuardedMethod::isDeferred)
                || (type.getSuperclass() != null && isDeferred(type.getSuperclass()));
    }

    /** SpEL takes an unknown variable for null, and every call would then share one state. */
    private void checkKey(String expression) {
        List<String> known = new ArrayList<>(List.of("root", "this"));
        known.addAll(List.of(Objects.requireNonNullElse(NAMES.getParameterNames(method), new String[0])));
        IntStream.range(0, method.getParameterCount())
                .forEach(index -> known.addAll(List.of("p" + index, "a" + index)));
        Pattern.compile("#(\\w+)")
                .matcher(expression.replaceAll("'[^']*'", ""))
                .results()
                .map(variable -> variable.group(1))
                .filter(variable -> !known.contains(variable))
                .findFirst()
                .ifPresent(unknown -> {
                    throw refusal("its key names #" + unknown
                            + ", which is none of its parameters; mend that, compile with -parameters, or write #p0");
                });
    }

    private void checkFallback(Class<?> beanType, GuardedAnnotations.Declaration declaration) {
        String name = declaration.guarded().fallback();
        if (!name.isEmpty() && fallbacks.isEmpty()) {
            String problem = "it has no fallback '" + name
                    + "' that takes the same parameters, and optionally an exception last";
            if (!declaration.isOnTheType()
                    || ReflectionUtils.getUniqueDeclaredMethods(
                                            beanType, each -> each.getName().equals(name))
                                    .length
                            == 0) {
                throw refusal(problem);
            }
            warn(problem + ", so its failures are thrown");
        }
        fallbacks
                .withIdleAnnotation()
                .ifPresent(idle -> warn("the annotations of its fallback '" + name
                        + "' have no effect, since that is private, static or final"));
    }

    private void warn(String problem) {
        Dependencies.LOG.log(Level.WARNING, about(problem));
    }

    private ConfigException refusal(String problem) {
        return new ConfigException(about(problem));
    }

    private String about(String problem) {
        return "@Guarded on " + ClassUtils.getQualifiedMethodName(method) + ": " + problem;
    }

    Object call(ProxyMethodInvocation invocation) {
        Function<Exception, Object> fallback = failure -> {
            if (invocation.getUserAttribute(FALLS_BACK_FURTHER_OUT) != null) {
                throw new FallbackDue(failure);
            }
            return unchecked(() -> fallbacks.call(invocation, failure));
        };

        return result.guard(
                guardFor(invocation),
                joinsTransactions && OuterTransaction.mayHideWrites() ? inTransaction : operation,
                () -> unchecked(attemptOf(invocation)::proceed),
                fallbacks.isEmpty() ? null : fallback);
    }

    /** Each attempt passes the interceptors further in afresh, and so gets its own transaction. */
    private MethodInvocation attemptOf(ProxyMethodInvocation invocation) {
        return suspends
                ? invocation.invocableClone(SuspendingCalls.inCurrentContext(invocation.getArguments()))
                : invocation.invocableClone();
    }

    /** Runs outside the cache, with {@link #call} inside it. */
    Object callAroundCache(ProxyMethodInvocation invocation) {
        invocation.setUserAttribute(FALLS_BACK_FURTHER_OUT, true);
        return result.recover(() -> unchecked(invocation::proceed), thrown -> {
            FallbackDue due = Causes.find(thrown, FallbackDue.class);
            if (due == null) {
                throw Rethrow.<RuntimeException>unchecked(thrown);
            }
            try (Registration attached = due.context.attach()) {
                return unchecked(() -> fallbacks.call(invocation, due.failure));
            }
        });
    }

    private Guard guardFor(ProxyMethodInvocation invocation) {
        Guard guard = dependencies.guard(dependency);
        Object value = key == null
                ? null
                : key.getValue(new MethodBasedEvaluationContext(
                        invocation.getThis(), method, invocation.getArguments(), NAMES));
        return value == null ? guard : guard.forKey(value.toString());
    }

    private interface Invocation {
        Object run() throws Throwable;
    }

    /** Lets the method's own checked exceptions through as they are; its signature has declared them. */
    private static Object unchecked(Invocation invocation) {
        try {
            return invocation.run();
        } catch (Throwable thrown) {
            throw Rethrow.<RuntimeException>unchecked(thrown);
        }
    }
}
