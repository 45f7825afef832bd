package dev.seawall.reactor;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Guard;
import dev.seawall.Registration;
import dev.seawall.spi.StreamAttempt;
import dev.seawall.spi.StreamCall;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** One subscriber's guarded call: it starts the call, gives each attempt the demand, and passes the chosen one's signals on. */
final class GuardedSubscription<T> extends StreamCall<T> {
    final boolean isMono;
    final Context context;
    final Downstream<T> downstream;

    /** The attempts of a Flux that have subscribed and not ended, which the guard's settings bound. */
    final Queue<AttemptSubscriber<T>> running = new ConcurrentLinkedQueue<>();

    private final GuardOperator<T> operator;
    private final Publisher<? extends T> source;
    private volatile @Nullable Thread startingThread;
    private @Nullable Runnable postponed;

    private GuardedSubscription(
            GuardOperator<T> operator,
            Publisher<? extends T> source,
            boolean isMono,
            CoreSubscriber<? super T> subscriber) {
        super(isMono ? null : operator.idleTimeout);
        this.operator = operator;
        this.source = source;
        this.isMono = isMono;
        this.context = subscriber.currentContext();
        this.downstream = new Downstream<>(subscriber, this::discard);
    }

    /** The call begins without any demand, since a source needs none to complete or to fail. */
    static <T> void subscribe(
            GuardOperator<T> operator,
            Publisher<? extends T> source,
            boolean isMono,
            CoreSubscriber<? super T> subscriber) {
        GuardedSubscription<T> call = new GuardedSubscription<>(operator, source, isMono, subscriber);
        subscriber.onSubscribe(new Subscription() {
            @Override
            public void request(long count) {
                if (Operators.validate(count)) {
                    call.downstream.request(count);
                    call.running.forEach(AttemptSubscriber::passDemandOn);
                }
            }

            @Override
            public void cancel() {
                call.cancel();
                call.downstream.cancel();
            }
        });
        if (!call.isCancelled()) {
            call.start();
        }
    }

    private void start() {
        Guard guard = operator.guard;
        Function<? super Exception, ? extends Publisher<? extends T>> recovery = operator.fallback;
        CallContext caller = ReactorCallContext.from(context);
        startingThread = Thread.currentThread();
        try (Registration attached = caller.attach()) {
            follow(
                    recovery == null
                            ? guard.callAsync(operator.operation, work())
                            : guard.callAsyncWithAsyncFallback(
                                    operator.operation,
                                    work(),
                                    fallback(failure -> fallbackOn(recovery.apply(failure)))));
        } finally {
            startingThread = null;
        }
        if (postponed != null) {
            postponed.run();
        }
    }

    /**
     * Takes a subscription that is due while the call starts, to run it afterwards. A source may hold that thread, and
     * the subscriber hears nothing of a timeout until the guard has returned.
     */
    boolean postpone(Runnable subscribe) {
        boolean isStarting = Thread.currentThread().equals(startingThread) && postponed == null;
        if (isStarting) {
            postponed = subscribe;
        }
        return isStarting;
    }

    /** It subscribes on the thread of the failure, as {@code onErrorResume} does, so that it misses nothing of a hot source. */
    private StreamAttempt<T> fallbackOn(Publisher<? extends T> publisher) {
        requireNonNull(publisher, "The fallback returned null, not a publisher");
        return new AttemptSubscriber<>(this, isMono ? Mono.from(publisher) : Flux.from(publisher), Runnable::run);
    }

    @Override
    protected StreamAttempt<T> newAttempt() {
        Executor elsewhere = operator.guard.timeSource(); // a Flux may emit for as long as it lives before it returns
        return new AttemptSubscriber<>(this, source, elsewhere);
    }

    @Override
    protected void onItem(T element) {
        downstream.onNext(element);
    }

    @Override
    protected void onEnd(@Nullable Throwable failure) {
        downstream.onEnd(failure);
    }

    @Override
    protected boolean isWaitingForItem() {
        return isMono || downstream.isWaiting();
    }

    @Override
    protected void onDiscard(T element) {
        Operators.onDiscard(element, context);
    }
}
