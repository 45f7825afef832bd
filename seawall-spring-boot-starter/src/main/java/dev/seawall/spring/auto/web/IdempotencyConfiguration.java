package dev.seawall.spring.auto.web;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.jdbc.IdempotencyKeys;
import dev.seawall.servlet.IdempotencyFilter;
import dev.seawall.spring.auto.common.GuardBeans;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Adds the idempotency filter. It comes last, so that security has named the caller. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@Conditional(IdempotencyConfiguration.Wanted.class)
public final class IdempotencyConfiguration {
    static final class Wanted implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return GuardBeans.declaredIn(context.getEnvironment()).values().isOn(Keys.IDEMPOTENCY_FILTER);
        }
    }

    @Bean
    @ConditionalOnMissingBean
    IdempotencyKeys idempotencyKeys(DataSource source) {
        return IdempotencyKeys.create(source);
    }

    @Bean
    FilterRegistrationBean<IdempotencyFilter> seawallIdempotencyFilter(
            IdempotencyKeys keys, ObjectProvider<Consumer<IdempotencyFilter.Builder>> customizers) {
        IdempotencyFilter.Builder filter = IdempotencyFilter.builder(keys);
        customizers.orderedStream().forEach(customizer -> customizer.accept(filter));
        return new FilterRegistrationBean<>(filter.build());
    }
}
