package dev.seawall.spring.auto.common;

import dev.seawall.Guard;
import dev.seawall.config.ConfigException;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.ServiceReader;
import dev.seawall.config.internal.tree.UnusableInput;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Makes each dependency's guard a bean with its name as the qualifier. The plain name is often another bean's. */
public final class GuardBeans implements ImportBeanDefinitionRegistrar {
    private final Environment environment;

    GuardBeans(Environment environment) {
        this.environment = environment;
    }

    /** Reads the settings before any bean exists. */
    public static Service declaredIn(Environment environment) {
        try {
            return ServiceReader.read(new SeawallProperties((ConfigurableEnvironment) environment).layers());
        } catch (UnusableInput e) {
            throw new ConfigException(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        for (String name : declaredIn(environment).dependencies().keySet()) {
            RootBeanDefinition guard = new RootBeanDefinition();
            guard.setTargetType(Guard.class);
            guard.setFactoryBeanName("seawallConfig"); // a supplier would not survive AOT processing
            guard.setFactoryMethodName("guard");
            guard.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
            guard.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
            registry.registerBeanDefinition("seawall.guard." + name, guard);
        }
    }
}
