package dev.seawall.spring.auto.method;

import dev.seawall.CallContext;
import dev.seawall.kotlin.CallContextsKt;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;

/** What needs Kotlin on the class path. */
final class SuspendingCalls {
    private SuspendingCalls() {}

    /** Returns the arguments for a coroutine that keeps the attempt's context, on whichever thread it resumes. */
    @SuppressWarnings("unchecked")
    static Object[] inCurrentContext(Object[] arguments) {
        Continuation<Object> caller = (Continuation<Object>) arguments[arguments.length - 1];
        CoroutineContext context = caller.getContext().plus(CallContextsKt.asContextElement(CallContext.current()));
        Object[] copy = arguments.clone();
        copy[copy.length - 1] = new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return context;
            }

            @Override
            public void resumeWith(Object result) {
                caller.resumeWith(result);
            }
        };
        return copy;
    }
}
