package dev.seawall.spring.auto.http;

import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Boot builds its JWT decoder at the first request, so that one's client is guarded from a customizer. Their packages differ between Boot 3 and 4. */
final class JwtDecoderCustomizers implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        Stream.of(
                        "org.springframework.boot.autoconfigure.security.oauth2.resource.",
                        "org.springframework.boot.security.oauth2.server.resource.autoconfigure.")
                .flatMap(base -> Stream.of(base, base + "servlet.", base + "reactive."))
                .flatMap(base -> Stream.of(
                        base + "JwkSetUriJwtDecoderBuilderCustomizer",
                        base + "JwkSetUriReactiveJwtDecoderBuilderCustomizer"))
                .filter(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader())
                        && ClassUtils.isPresent(
                                "org.springframework.security.oauth2.jwt.NimbusJwtDecoder", beans.getBeanClassLoader()))
                .forEach(name -> beans.registerSingleton(
                        "seawall." + name,
                        customizer(ClassUtils.resolveClassName(name, beans.getBeanClassLoader()), beans)));
    }

    /** It comes last, since the application's own may give the builder another client. */
    private static Object customizer(Class<?> type, BeanFactory beans) {
        ProxyFactory proxy = new ProxyFactory(type, Ordered.class);
        proxy.addAdvice((MethodInterceptor) call -> switch (call.getMethod().getName()) {
            case "getOrder" -> Ordered.LOWEST_PRECEDENCE;
            case "customize" -> {
                if (beans.getBean(HttpDependencies.class).hasAnyUrl()) {
                    new ClientsInFields(GuardChooser.declaredUrlsOnly(beans))
                            .guardClientsOfSecurity(call.getArguments()[0], 0);
                }
                yield null;
            }
            default -> type.getName();
        });
        return proxy.getProxy(type.getClassLoader());
    }
}
