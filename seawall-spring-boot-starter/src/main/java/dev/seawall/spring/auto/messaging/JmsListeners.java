package dev.seawall.spring.auto.messaging;

import dev.seawall.spring.auto.common.Fields;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.util.function.Function;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.messaging.handler.HandlerMethod;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds a JMS listener's message through an outage. */
final class JmsListeners extends ListenerHost {
    JmsListeners(ListableBeanFactory beans) {
        super(beans);
    }

    @Override
    void adaptContainers() {
        Stream.concat(
                        beansOf(JmsListenerEndpointRegistry.class)
                                .flatMap(registry -> registry.getListenerContainers().stream()),
                        beansOf(AbstractMessageListenerContainer.class))
                .distinct()
                .forEach(each -> {
                    if (each instanceof AbstractMessageListenerContainer container
                            && container.getMessageListener() != null) {
                        Object listener = container.getMessageListener();
                        container.setMessageListener(proxy(listener, new Held(container, takesSession(listener))));
                    }
                });
    }

    /** Whether the application's code is handed the session. If that cannot be seen, it is taken to be. */
    private static boolean takesSession(Object listener) {
        HandlerMethod method = Fields.valueOf(listener, "handlerMethod", HandlerMethod.class);
        return method == null
                ? listener instanceof SessionAwareMessageListener
                : Stream.of(method.getMethod().getParameterTypes()).anyMatch(Session.class::isAssignableFrom);
    }

    private final class Held extends HeldMessages {
        private final AbstractMessageListenerContainer container;
        private final boolean takesSession;
        private volatile boolean sendsInSession;

        @SuppressWarnings("ThreadLocalUsage") // one for each container
        private final ThreadLocal<Boolean> sessionWasUsed = ThreadLocal.withInitial(() -> false);

        Held(AbstractMessageListenerContainer container, boolean takesSession) {
            super(pauseFor(String.valueOf(
                    container.getDestinationName() == null
                            ? container.getDestination()
                            : container.getDestinationName())));
            this.container = container;
            this.takesSession = takesSession;
        }

        @Override
        @Nullable
        Object tryOnce(MethodInvocation call, ListenerPause.Try attempt) throws Throwable {
            sessionWasUsed.set(takesSession);
            ConnectionFactory factory = container.getConnectionFactory();
            if (attempt.followsOutage()) {
                rewind(call.getArguments()[0]);
            }
            if (factory == null
                    || !container.isSessionTransacted()
                    || TransactionSynchronizationManager.isActualTransactionActive()) {
                return call.proceed();
            }
            if (attempt.followsOutage() && sendsInSession) {
                return inSessionOfItsOwn(call, factory);
            }
            return withSession(call, factory, WatchedSession::new);
        }

        private static void rewind(Object message) throws JMSException {
            if (message instanceof BytesMessage bytes) {
                bytes.reset();
            } else if (message instanceof StreamMessage stream) {
                stream.reset();
            }
        }

        /** What a failed try has sent can then be undone without giving the message back. */
        private @Nullable Object inSessionOfItsOwn(MethodInvocation call, ConnectionFactory factory) throws Throwable {
            try (Connection connection = factory.createConnection();
                    Session own = connection.createSession(true, Session.SESSION_TRANSACTED)) {
                sessionWasUsed.set(false);
                if (call.getArguments().length > 1) {
                    call.getArguments()[1] = own;
                }
                Object result = withSession(call, factory, listeners -> new JmsResourceHolder(own));
                own.commit();
                return result;
            }
        }

        /** Changes what a {@code JmsTemplate} finds when it looks for the listener's session. */
        private static @Nullable Object withSession(
                MethodInvocation call, ConnectionFactory factory, Function<Session, JmsResourceHolder> replacement)
                throws Throwable {
            if (!(TransactionSynchronizationManager.getResource(factory) instanceof JmsResourceHolder exposed)
                    || exposed.getSession() == null) {
                return call.proceed();
            }
            TransactionSynchronizationManager.unbindResource(factory);
            TransactionSynchronizationManager.bindResource(factory, replacement.apply(exposed.getSession()));
            try {
                return call.proceed();
            } finally {
                TransactionSynchronizationManager.unbindResource(factory);
                TransactionSynchronizationManager.bindResource(factory, exposed);
            }
        }

        /** Notes whether a {@code JmsTemplate} has joined the listener's session. */
        private final class WatchedSession extends JmsResourceHolder {
            WatchedSession(Session session) {
                super(session);
            }

            @Override
            public @Nullable Session getSession() {
                sessionWasUsed.set(true);
                return super.getSession();
            }

            @Override
            public <S extends Session> @Nullable S getSession(Class<S> type, @Nullable Connection connection) {
                sessionWasUsed.set(true);
                return super.getSession(type, connection);
            }
        }

        @Override
        Object identityOf(Object message) {
            try {
                return String.valueOf(((Message) message).getJMSMessageID());
            } catch (JMSException unreadable) {
                return message;
            }
        }

        @Override
        boolean isStillOurs(Object[] arguments) {
            return container.isRunning();
        }

        @Override
        boolean needsRollback() {
            boolean used = container.isSessionTransacted() && sessionWasUsed.get();
            if (used) {
                sendsInSession = true;
            }
            return used;
        }

        @Override
        void giveBack(Object[] arguments, Exception outage) throws Exception {
            throw outage;
        }
    }
}
