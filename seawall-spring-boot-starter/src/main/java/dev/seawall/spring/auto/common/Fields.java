package dev.seawall.spring.auto.common;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Reads what Spring's clients keep to themselves, where a guard must reach it. */
public final class Fields {
    private Fields() {}

    /** Returns null if there is no such field, or its value is of another type. */
    public static <T> @Nullable T valueOf(Object owner, String name, Class<T> type) {
        Field field = ReflectionUtils.findField(owner.getClass(), name);
        Object value = field != null && field.trySetAccessible() ? ReflectionUtils.getField(field, owner) : null;
        return type.isInstance(value) ? type.cast(value) : null;
    }
}
