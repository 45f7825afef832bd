package dev.seawall.spring.auto.actuator;

import dev.seawall.ContextCarrier;
import dev.seawall.Guard;
import dev.seawall.config.SeawallConfig;
import dev.seawall.micrometer.GuardTracing;
import dev.seawall.micrometer.SeawallMeters;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spring.auto.common.Dependencies;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;

/** Shows the guards in whichever of Micrometer and the actuator the application has. */
@Configuration(proxyBeanMethods = false)
public final class ObservabilityConfiguration {
    public static Consumer<Guard.Builder> contextPropagation() {
        ContextCarrier carrier = GuardTracing.carrier();
        if (!ClassUtils.isPresent("org.slf4j.MDC", null)) {
            return guard -> guard.propagate(carrier);
        }
        // Not in the JVM's own registry, where it would clear the trace's id at each of Reactor's changes of thread.
        ContextSnapshotFactory mdc = ContextSnapshotFactory.builder()
                .contextRegistry(new ContextRegistry().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor()))
                .clearMissing(true)
                .build();
        return guard -> guard.propagate(() -> {
                    ContextSnapshot snapshot = mdc.captureAll();
                    return () -> snapshot.setThreadLocals()::close;
                })
                .propagate(carrier);
    }

    @Bean
    SmartInitializingSingleton seawallObservations(
            Dependencies dependencies, ObjectProvider<Guard> guards, ObjectProvider<ObservationRegistry> observations) {
        return () -> observations.ifUnique(registry ->
                forEachGuard(dependencies, guards, guard -> guard.addListener(GuardTracing.listener(registry, guard))));
    }

    /** The application's own guard beans, and those of the settings, including any that are made later. */
    @SuppressWarnings("ReferenceEquality")
    private static void forEachGuard(Dependencies dependencies, ObjectProvider<Guard> beans, Consumer<Guard> action) {
        SeawallConfig config = dependencies.config;
        beans.stream()
                .filter(guard -> !config.dependencies().contains(guard.name()) || config.guard(guard.name()) != guard)
                .forEach(action);
        dependencies.guards.forEachGuard(action);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static final class Metrics {
        @Bean
        @Nullable
        SeawallMeters seawallMeters(
                ObjectProvider<MeterRegistry> registries,
                Dependencies dependencies,
                ObjectProvider<Guard> guards,
                ObjectProvider<LoadShedder> shedders) {
            MeterRegistry registry = registries.getIfUnique();
            if (registry == null) {
                return null;
            }
            SeawallMeters meters = SeawallMeters.in(registry);
            forEachGuard(dependencies, guards, meters::bind);
            shedders.forEach(meters::bind);
            return meters;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.annotation.Endpoint")
    static final class Actuator {
        @Bean
        SeawallEndpoint seawallEndpoint(Dependencies dependencies, ListableBeanFactory beans) {
            return new SeawallEndpoint(dependencies, beans);
        }
    }
}
