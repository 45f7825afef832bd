package dev.seawall.apache.internal;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.hc.client5.http.classic.ExecChainHandler;
import org.apache.hc.client5.http.impl.classic.MainClientExec;
import org.apache.hc.client5.http.impl.classic.ProtocolExec;

/**
 * Adds the {@link GuardHandlers} to a client that has been built already. They have no guard of their own, so they act only on
 * a request that is guarded further out. Apache has no API for this, so the client's private chain is replaced by a longer one.
 */
public final class BuiltClients {

    private BuiltClients() {}

    /**
     * Does nothing if the client has the handlers already.
     *
     * @throws ReflectiveOperationException if the client is not one that {@code HttpClientBuilder} makes, or cannot be looked into
     */
    public static synchronized void addHandlers(Object client) throws ReflectiveOperationException {
        Field chain = field(client.getClass(), "execChain");
        Field handlerOf = field(chain.getType(), "handler");
        Field nextOf = field(chain.getType(), "next");
        GuardHandlers added = new GuardHandlers(target -> null);
        Deque<ExecChainHandler> lastFirst = new ArrayDeque<>();
        lastFirst.push(added);
        int found = 0;
        for (Object link = chain.get(client); link != null; link = nextOf.get(link)) {
            ExecChainHandler handler = (ExecChainHandler) handlerOf.get(link);
            if (handler instanceof GuardHandlers) {
                return;
            } else if (handler instanceof ProtocolExec) {
                lastFirst.push(added::belowRetries);
                found++;
            } else if (handler instanceof MainClientExec) {
                lastFirst.push(added::connected);
                found++;
            }
            lastFirst.push(handler);
        }
        if (found != 2) {
            throw new NoSuchFieldException("The client's protocol or transport handler has been replaced");
        }
        Constructor<?> newLink = chain.getType().getDeclaredConstructor(ExecChainHandler.class, chain.getType());
        newLink.setAccessible(true);
        Object first = null;
        for (ExecChainHandler handler : lastFirst) {
            first = newLink.newInstance(handler, first);
        }
        chain.set(client, first); // Requests that are under way keep the old chain, which has not changed.
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
