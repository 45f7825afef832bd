package dev.seawall.spring.auto.common;

import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.tree.Spelling;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.env.Environment;

/** Decorates the beans that dependencies name with a key such as {@code data-source}. */
public final class NamedBeans {
    private NamedBeans() {}

    /** Stops the start if a name is no bean's. The function takes a bean and the name of its dependency. */
    public static <T> BeanPostProcessor decorator(
            Environment environment,
            ListableBeanFactory beans,
            Key<String> key,
            Class<T> type,
            BiFunction<T, String, Object> decorate) {
        Map<String, String> dependencyByBean = new HashMap<>();
        for (Dependency dependency :
                GuardBeans.declaredIn(environment).dependencies().values()) {
            dependency.values().find(key).ifPresent(bean -> {
                List<String> existing = List.of(beans.getBeanNamesForType(type, true, false));
                String place = dependency.placeOf(key) + ": ";
                if (!existing.contains(bean)) {
                    String kind = type == Object.class ? "" : type.getSimpleName() + " ";
                    throw new ConfigException(place + "no " + kind + "bean is named '" + bean + "'"
                            + Spelling.suggestion(bean, existing));
                }
                if (dependencyByBean.put(bean, dependency.name()) != null) {
                    throw new ConfigException(
                            place + "another dependency guards '" + bean + "' already; for two guards, make two beans"
                                    + (type == javax.sql.DataSource.class ? " with GuardedDataSource.wrap" : ""));
                }
            });
        }
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                String dependency = dependencyByBean.get(name);
                return dependency != null && type.isInstance(bean) && !(bean instanceof FactoryBean)
                        ? decorate.apply(type.cast(bean), dependency)
                        : bean;
            }
        };
    }
}
