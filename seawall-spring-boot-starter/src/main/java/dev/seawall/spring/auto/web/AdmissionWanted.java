package dev.seawall.spring.auto.web;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Service;
import dev.seawall.spring.auto.common.GuardBeans;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches once a route, a default deadline or a setting of the shedder asks for admission. */
final class AdmissionWanted implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        Service service = GuardBeans.declaredIn(context.getEnvironment());
        return !service.routes().isEmpty()
                || service.values().has(Keys.DEFAULT_DEADLINE)
                || Keys.SERVICE.keys().stream()
                        .anyMatch(key -> key.path().startsWith("shedder.")
                                && service.values().has(key));
    }
}
