package dev.seawall.spring.auto.common;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Reads what Spring's clients keep to themselves, where a guard must reach it. */
public final class Fields {
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private Fields() {}

    /** Like {@link #valueOf}, for a field that must be there. A miss is logged once, with its harm and its mend. */
    public static <T> @Nullable T expected(Object owner, String name, Class<T> type, String harmAndMend) {
        T value = valueOf(owner, name, type);
        if (value == null) {
            reportMiss(owner, name, harmAndMend);
        }
        return value;
    }

    /** Logs once for each class and field that Seawall could not reach it. */
    public static void reportMiss(Object owner, String name, String harmAndMend) {
        String field = owner.getClass().getName() + "." + name;
        if (REPORTED.add(field)) {
            Dependencies.LOG.log(Level.WARNING, "Seawall cannot look into " + field + ", so " + harmAndMend);
        }
    }

    /** Sets a field whose value has just been read through this class. */
    public static void replace(Object owner, String name, Object value) {
        Field field = requireNonNull(ReflectionUtils.findField(owner.getClass(), name));
        field.setAccessible(true);
        ReflectionUtils.setField(field, owner, value);
    }

    /** Returns null if there is no such field, or its value is of another type. */
    public static <T> @Nullable T valueOf(Object owner, String name, Class<T> type) {
        Field field = ReflectionUtils.findField(owner.getClass(), name);
        Object value = field != null && field.trySetAccessible() ? ReflectionUtils.getField(field, owner) : null;
        return type.isInstance(value) ? type.cast(value) : null;
    }
}
