package dev.seawall.spring.auto.http;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.buffer.DataBuffer;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;

/** Spring's JDK connector caches a response's body, so a cancel never reaches the client and the connection stays open. */
final class JdkConnectorBody {
    private JdkConnectorBody() {}

    /** Returns the same body, whose cancel also goes past that cache. Another connector's body is not affected. */
    static Flux<DataBuffer> cancellable(Flux<DataBuffer> body) {
        AtomicReference<@Nullable Subscription> last = new AtomicReference<>();
        return body.doOnSubscribe(last::set)
                .doOnCancel(() -> Scannable.from(last.get()).parents().forEach(step -> {
                    if (step.scanUnsafe(Scannable.Attr.PARENT) instanceof Subscription source
                            && source.getClass().getEnclosingClass() == JdkFlowAdapter.class) {
                        source.cancel();
                    }
                }));
    }
}
