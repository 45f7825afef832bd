package dev.seawall.kotlin.internal

import dev.seawall.Guard
import dev.seawall.Operation
import dev.seawall.spi.StreamAttempt
import dev.seawall.spi.StreamCall
import java.time.Duration
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.onFailure
import kotlinx.coroutines.coroutineScope

internal typealias Recovery<T> = suspend CoroutineAttempt<T>.(Exception) -> Unit

/** One guarded call whose attempts are coroutines. It hands the chosen attempt's items to the caller's coroutine. */
internal class CoroutineCall<T>(idleTimeout: Duration?, private val body: suspend CoroutineAttempt<T>.() -> Unit) :
    StreamCall<T>(idleTimeout) {

    // An attempt emits an item only when the last has been dealt with, so one place is enough.
    private val items = Channel<T>(1, onUndeliveredElement = ::discard)
    private val dealtWith = Channel<Unit>(1)
    private lateinit var scope: CoroutineScope

    @Volatile private var consuming = false
    @Volatile private var failure: Throwable? = null

    suspend fun read(guard: Guard, operation: Operation<T>?, fallbackWork: Recovery<T>?, consume: suspend (T) -> Unit) {
        coroutineScope {
            scope = this
            var isReadToItsEnd = false
            try {
                start(guard, operation ?: Operation.builder<T>().build(), fallbackWork)
                for (item in items) {
                    consuming = true
                    consume(item)
                    consuming = false
                    dealtWith.trySend(Unit)
                }
                isReadToItsEnd = true
            } finally {
                this@CoroutineCall.cancel()
                if (!isReadToItsEnd) items.cancel() // which makes an exception, and so costs more than all the rest
            }
        }
        // Thrown out here, since a scope may replace an exception with a copy that has a longer stack trace.
        failure?.let { throw it }
    }

    private fun start(guard: Guard, operation: Operation<T>, fallbackWork: Recovery<T>?) {
        if (fallbackWork == null) {
            follow(guard.callAsync(operation, work()))
        } else {
            val recovery = fallback { cause ->
                CoroutineAttempt(scope, dealtWith) { fallbackWork(ownException(cause)) }
            }
            follow(guard.callAsyncWithAsyncFallback(operation, work(), recovery))
        }
    }

    override fun newAttempt(): StreamAttempt<T> = CoroutineAttempt(scope, dealtWith, body)

    override fun onItem(item: T) {
        items.trySend(item).onFailure { discard(item) }
    }

    override fun onEnd(failure: Throwable?) {
        this.failure = if (failure is Exception) ownException(failure) else failure
        items.close()
    }

    override fun isWaitingForItem(): Boolean = !consuming

    private fun ownException(thrown: Exception): Exception = if (thrown is WorkTimedOut) thrown.original else thrown
}
