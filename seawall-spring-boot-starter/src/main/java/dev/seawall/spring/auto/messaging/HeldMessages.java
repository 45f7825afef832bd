package dev.seawall.spring.auto.messaging;

import dev.seawall.internal.Defaults;
import dev.seawall.internal.Nanos;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Keeps a queue's message in the listener's thread through an outage, and runs the listener again after each pause. The
 * broker sees one delivery, so its limit on deliveries is not spent.
 */
abstract class HeldMessages implements MethodInterceptor {
    private final ListenerPause pause;

    HeldMessages(ListenerPause pause) {
        this.pause = pause;
    }

    /** The first argument is the message or the batch. */
    abstract Object identityOf(Object message);

    abstract boolean isStillOurs(Object[] arguments);

    /** Whether the last try has left work in the broker's transaction, which a second would double. */
    abstract boolean needsRollback();

    /** Leaves the message to the broker. It either throws, or returns because nothing can be acknowledged any more. */
    abstract void giveBack(Object[] arguments, Exception outage) throws Exception;

    @Nullable
    Object tryOnce(MethodInvocation call, ListenerPause.Try attempt) throws Throwable {
        return call.proceed();
    }

    @Override
    public final @Nullable Object invoke(MethodInvocation call) throws Throwable {
        if (!call.getMethod().getName().startsWith("onMessage")) {
            return call.proceed();
        }
        Object[] arguments = call.getArguments();
        while (true) {
            ListenerPause.Try attempt = pause.begin(() -> identityOf(arguments[0]));
            try {
                Object result = tryOnce(((ProxyMethodInvocation) call).invocableClone(arguments.clone()), attempt);
                attempt.succeeded();
                return result;
            } catch (Exception thrown) {
                if (!attempt.waitsOut(thrown)) {
                    throw thrown;
                }
                // Each rollback costs a delivery, so those after the first are far apart.
                boolean rollsBack = needsRollback() || TransactionSynchronizationManager.isActualTransactionActive();
                long wait =
                        rollsBack && !attempt.isFirstOutage() ? Nanos.of(Defaults.BACKGROUND_TIMEOUT) : attempt.pause();
                if (!ListenerPause.sleepWhile(() -> isStillOurs(arguments), wait) || rollsBack) {
                    giveBack(arguments, thrown);
                    return null;
                }
            } finally {
                ListenerPause.forgetTry();
            }
        }
    }
}
