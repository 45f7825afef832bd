package dev.seawall.kotlin

import dev.seawall.Guard
import dev.seawall.Operation
import dev.seawall.kotlin.internal.CoroutineCall
import dev.seawall.kotlin.internal.Recovery
import java.time.Duration
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow

/**
 * Runs suspending [work] behind this guard, and returns its result or throws what a blocking call would.
 *
 * Each attempt is a child of the calling coroutine, on its dispatcher. A timeout cancels the attempt and throws
 * [dev.seawall.CallTimeoutException], which is no `CancellationException`. This function returns only when all of its
 * attempts have ended, and each keeps its permit until then.
 *
 * @param operation which results are failures, how to release one, and whether the work is safe to repeat
 * @param fallback plan B, for a call that fails, times out or is refused; the caller's deadline bounds it too
 */
public suspend fun <T> Guard.callSuspending(
    operation: Operation<T>? = null,
    fallback: (suspend (Exception) -> T)? = null,
    work: suspend () -> T,
): T {
    val fallbackWork: Recovery<T>? = fallback?.let { recover -> { failure -> emitLast(recover(failure)) } }
    val call = CoroutineCall<T>(null) { emitLast(work()) }
    var result: T? = null
    try {
        call.read(this, operation, fallbackWork) { result = it }
    } catch (thrown: Throwable) {
        result?.let(call::discard) // the caller was cancelled as the result arrived
        throw thrown
    }
    @Suppress("UNCHECKED_CAST")
    return result as T
}

/**
 * Returns this flow behind a guard. Each collection is one guarded call, and each attempt collects this flow again, in
 * a child of the collecting coroutine. Nothing is buffered: the flow goes on only when the collector has dealt with an
 * item.
 *
 * A flow that has emitted is not repeated and gets no fallback. It holds its permit until it ends, and the guard's
 * timeout covers all of it unless it has an [idleTimeout].
 *
 * @param operation judges the first item, releases the items that the collector does not get, and says whether the flow
 *   is safe to repeat
 * @param idleTimeout for a flow that lives long. The guard's timeout then bounds only the wait for the first item.
 *   After that the flow fails if no item comes for this long, or if the caller's deadline passes.
 * @param fallback plan B, for a flow that fails, times out or is refused before its first item
 */
public fun <T> Flow<T>.guardedBy(
    guard: Guard,
    operation: Operation<T>? = null,
    idleTimeout: Duration? = null,
    fallback: ((Exception) -> Flow<T>)? = null,
): Flow<T> {
    require(idleTimeout == null || idleTimeout > Duration.ZERO) {
        "The stream's idle timeout is $idleTimeout; set it above zero"
    }
    val fallbackWork: Recovery<T>? = fallback?.let { recover -> { failure -> emitAll(recover(failure)) } }
    return flow {
        CoroutineCall<T>(idleTimeout) { emitAll(this@guardedBy) }.read(guard, operation, fallbackWork, ::emit)
    }
}
