package dev.seawall.spring

import dev.seawall.CallContext
import dev.seawall.CallTimeoutException
import dev.seawall.spring.auto.SeawallAutoConfiguration
import java.io.IOException
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.boot.WebApplicationType
import org.springframework.boot.autoconfigure.ImportAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder

@Tag("again")
class SuspendingMethodsTest {
    @ImportAutoConfiguration(SeawallAutoConfiguration::class)
    open class Prices {
        @Guarded("quick", fallback = "noPrice") open suspend fun hangs(sku: String): String = awaitCancellation()

        open suspend fun noPrice(sku: String, timeout: CallTimeoutException): String {
            yield()
            return "no price for $sku in ${timeout.limit().toMillis()} ms"
        }

        @Guarded("patient", idempotent = true)
        open suspend fun hasDeadlineOnAnotherThread(runs: AtomicInteger): Boolean =
            withContext(Dispatchers.IO) {
                if (runs.incrementAndGet() == 1) throw IOException()
                CallContext.current().remaining().isPresent
            }

        @Guarded("patient", idempotent = true)
        open fun numbers(runs: AtomicInteger): Flow<Int> = flow {
            if (runs.incrementAndGet() == 1) throw IOException()
            emit(1)
            emit(2)
        }
    }

    @Test
    fun suspendingFunctionsAndFlowsAreGuarded() {
        SpringApplicationBuilder(Prices::class.java)
            .web(WebApplicationType.NONE)
            .properties("seawall.dependencies.quick.timeout=100ms", "seawall.dependencies.patient.timeout=1m")
            .run()
            .use { app ->
                val prices = app.getBean(Prices::class.java)
                runBlocking {
                    assertThat(prices.hasDeadlineOnAnotherThread(AtomicInteger())).isTrue()
                    assertThat(prices.hangs("tea")).isEqualTo("no price for tea in 100 ms")
                    assertThat(prices.numbers(AtomicInteger()).toList()).containsExactly(1, 2)
                }
            }
    }
}
