package dev.seawall.spring.auto.method;

import dev.seawall.config.internal.model.Keys;
import dev.seawall.internal.Agent;
import dev.seawall.spring.auto.common.Dependencies;
import dev.seawall.spring.auto.common.Fields;
import java.util.regex.Pattern;

/** Sees to it that a timeout can end the waits of a template's client, or says that it cannot. */
final class TemplateClients {
    private static final Pattern RABBIT =
            Pattern.compile("org\\.springframework\\.amqp\\.rabbit\\.core\\.RabbitTemplate");
    private static final Pattern WAITS_IN_SOCKETS = Pattern.compile(
            "org\\.springframework\\.(data\\.mongodb\\.core\\.MongoTemplate|mail\\.javamail\\.JavaMailSenderImpl|.*\\.JedisConnectionFactory)");

    private TemplateClients() {}

    static void prepare(Object bean, String dependency, Dependencies dependencies) {
        if (dependencies.valuesAtTheStart(dependency).isOn(Keys.BULKHEAD_THREADS)) {
            return;
        }
        String ownThreads = "set seawall.dependencies." + dependency + ".bulkhead.own-threads";
        if (TemplateCalls.hasInHierarchy(bean.getClass(), RABBIT) && !RabbitChannels.makeWaitsInterruptible(bean)) {
            dependencies.warnOnce("'" + dependency
                    + "' cannot end a wait for a channel of this kind of connection factory; " + ownThreads);
        }
        Object connections = Fields.valueOf(bean, "connectionFactory", Object.class);
        boolean ignoresInterrupts = TemplateCalls.hasInHierarchy(bean.getClass(), WAITS_IN_SOCKETS)
                || (connections != null && TemplateCalls.hasInHierarchy(connections.getClass(), WAITS_IN_SOCKETS));
        if (ignoresInterrupts && !Agent.isInstalled()) {
            dependencies.warnOnce("'" + dependency + "' cannot end a call of "
                    + bean.getClass().getSimpleName()
                    + " on a platform thread, since its client ignores interrupts. Start the JVM with -javaagent:seawall-agent.jar, or "
                    + ownThreads);
        }
    }
}
