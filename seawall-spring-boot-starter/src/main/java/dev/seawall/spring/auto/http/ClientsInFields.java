package dev.seawall.spring.auto.http;

import dev.seawall.spring.auto.common.Dependencies;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the HTTP clients that are no beans. Spring Security's are guarded, and the application's are reported. */
final class ClientsInFields {
    private static final Pattern SECURITY = Pattern.compile("(org\\.springframework\\.security|com\\.nimbusds)\\..*");
    private static final Pattern FRAMEWORK =
            Pattern.compile("(java|jdk|org\\.springframework|dev\\.seawall\\.spring\\.auto)\\..*");

    /** A token's client is about eight fields and lists away from a filter chain. */
    private static final int DEEPEST = 16;

    private static final int LARGEST_COLLECTION = 100;
    private static final boolean HAS_WEB_CLIENT = ClassUtils.isPresent(
            "org.springframework.web.reactive.function.client.WebClient", ClientsInFields.class.getClassLoader());

    private final GuardChooser guards;
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    ClientsInFields(GuardChooser guards) {
        this.guards = guards;
    }

    static void inspect(ConfigurableListableBeanFactory beans) {
        ClientsInFields security = new ClientsInFields(GuardChooser.declaredUrlsOnly(beans));
        boolean hasUrls = beans.getBean(HttpDependencies.class).hasAnyUrl();
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            Object target = bean == null ? null : AopProxyUtils.getSingletonTarget(bean);
            Object own = target == null ? bean : target;
            if (own != null && !FRAMEWORK.matcher(own.getClass().getName()).matches()) {
                report(own, beans.getBean(Dependencies.class));
            } else if (hasUrls) {
                security.guardClientsOfSecurity(own, 0);
            }
        }
    }

    private static void report(Object bean, Dependencies dependencies) {
        for (Field field : fieldsOf(bean)) {
            if (field.getType().getName().startsWith("org.springframework.web.")
                    && isUnguardedClient(ReflectionUtils.getField(field, bean))) {
                dependencies.warnOnce(
                        "The " + field.getType().getSimpleName() + " in "
                                + field.getDeclaringClass().getName() + "." + field.getName()
                                + " passes no dependency's guard. Build it from the builder that Spring injects, or make it a bean");
            }
        }
    }

    /** Spring Security makes its clients itself, and has no one hook for them. */
    void guardClientsOfSecurity(@Nullable Object object, int depth) {
        if (object == null || depth > DEEPEST || !seen.add(object)) {
            return;
        }
        if (SECURITY.matcher(object.getClass().getName()).matches()) {
            fieldsOf(object).stream()
                    .filter(field -> !Modifier.isStatic(field.getModifiers()))
                    .forEach(field -> guardField(object, field, depth));
        } else if (object.getClass().getName().startsWith("java.util.")) {
            Collection<?> items = object instanceof Map<?, ?> map
                    ? map.values()
                    : object instanceof Collection<?> all ? all : List.of();
            if (items.size() <= LARGEST_COLLECTION) {
                java.util.Arrays.stream(items.toArray()).forEach(item -> guardClientsOfSecurity(item, depth + 1));
            }
        }
    }

    private void guardField(Object owner, Field field, int depth) {
        Object value = ReflectionUtils.getField(field, owner);
        if (value == null || !isUnguardedClient(value)) {
            guardClientsOfSecurity(value, depth + 1);
            return;
        }
        Object guarded = RestClientDecorator.isUnguardedClient(value)
                ? new RestClientDecorator(guards).postProcessAfterInitialization(value, "")
                : new WebClientDecorator(guards).postProcessAfterInitialization(value, "");
        if (!owner.getClass().isHidden() && !owner.getClass().isRecord()) {
            ReflectionUtils.setField(field, owner, guarded);
        }
    }

    private static boolean isUnguardedClient(@Nullable Object value) {
        return value != null
                && (RestClientDecorator.isUnguardedClient(value)
                        || (HAS_WEB_CLIENT && WebClientDecorator.isUnguardedClient(value)));
    }

    private static List<Field> fieldsOf(Object object) {
        List<Field> fields = new java.util.ArrayList<>();
        try {
            ReflectionUtils.doWithFields(object.getClass(), fields::add, Field::trySetAccessible);
        } catch (IllegalStateException needsAnAbsentLibrary) {
            return List.of();
        }
        return fields;
    }
}
