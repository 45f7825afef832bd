package dev.seawall.spring.auto.method;

import dev.seawall.Operation;
import dev.seawall.internal.Causes;
import dev.seawall.internal.call.CallbackAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Verdict;
import java.lang.reflect.Method;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Describes a call of one of Spring's templates. A duplicate key or a bad address is the server's answer, and opens no breaker. */
final class TemplateCalls extends CallbackAdapter<Object> {
    private static final Pattern TEMPLATE =
            Pattern.compile("org\\.springframework\\.(data|kafka|amqp|jms|mail|jdbc)\\..*");
    private static final Pattern OUTAGE = Pattern.compile(
            ".*(Timeout|Connect|ConnectionFailure|ResourceFailure|Retriable|AmqpIO|RedisLoading|RedisBusy)Exception");

    private final String route;

    private TemplateCalls(String route, CallTrait... traits) {
        super(traits);
        this.route = route;
    }

    static Operation<Object> of(String route, CallTrait... traits) {
        return Operation.of(new TemplateCalls(route, traits));
    }

    static boolean isTemplate(Class<?> type) {
        return hasInHierarchy(type, TEMPLATE);
    }

    static boolean sends(Method method) {
        return method.getName().toLowerCase(Locale.ROOT).contains("send");
    }

    static boolean hasInHierarchy(Class<?> type, Pattern name) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .anyMatch(each -> name.matcher(each.getName()).matches());
    }

    @Override
    public String route() {
        return route;
    }

    @Override
    public Verdict judgeException(Exception thrown) {
        boolean failed = Causes.of(thrown)
                .anyMatch(cause -> Causes.isNetworkFailure(cause) || hasInHierarchy(cause.getClass(), OUTAGE));
        return failed ? Verdict.FAILURE : Verdict.ANSWER;
    }
}
