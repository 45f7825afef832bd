package dev.seawall.reactor;

import static java.util.Objects.requireNonNull;

import dev.seawall.CallContext;
import dev.seawall.Registration;
import dev.seawall.spi.StreamAttempt;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** One attempt's subscription to the source, or to the fallback. */
final class AttemptSubscriber<T> extends StreamAttempt<T> implements CoreSubscriber<T> {
    private final GuardedSubscription<T> call;
    private final Publisher<? extends T> source;
    private final AtomicReference<@Nullable Subscription> upstream = new AtomicReference<>();
    private final Executor subscribesFlux;
    private final AtomicLong asked = new AtomicLong();
    private Context context = Context.empty();

    // Each side writes one of these and then reads the other, so one of them ends a stopped attempt.
    private volatile @Nullable Thread subscribingThread;
    private volatile boolean stopped;

    /** Its first element is on its way to the subscriber, who must have that before the source is asked for more. */
    private volatile boolean undecided;

    private boolean hasEmitted;
    private @Nullable Runnable subscribeWhenListening;

    AttemptSubscriber(GuardedSubscription<T> call, Publisher<? extends T> source, Executor subscribesFlux) {
        this.call = call;
        this.source = source;
        this.subscribesFlux = subscribesFlux;
    }

    @Override
    protected void open(CallContext attempt) {
        context = call.context.put(ReactorCallContext.KEY, attempt);
        Runnable subscribe = () -> subscribe(attempt);
        if (call.postpone(subscribe)) {
            return;
        }
        if (call.isMono) {
            subscribe.run(); // so that a thread bulkhead runs it, and can interrupt it
        } else {
            subscribeWhenListening = subscribe;
        }
    }

    @Override
    protected void onGuardListening() {
        Runnable subscribe = subscribeWhenListening;
        subscribeWhenListening = null;
        if (subscribe != null) {
            subscribesFlux.execute(subscribe);
        }
    }

    private void subscribe(CallContext attempt) {
        subscribingThread = Thread.currentThread();
        // On the thread too, for a source that calls a guarded client as it is subscribed to.
        try (Registration attached = attempt.attach()) {
            if (!stopped) {
                source.subscribe(this);
            }
        } catch (Throwable fatal) { // Reactor throws some errors, and signals the others
            end(fatal);
        } finally {
            subscribingThread = null;
        }
        if (stopped) {
            end(null);
        }
    }

    @Override
    protected void resume() {
        undecided = false;
        passDemandOn();
    }

    /** Each attempt gets the whole demand from the start, since a hot source drops what it has not been asked for. */
    void passDemandOn() {
        long wanted = call.downstream.wanted();
        if (undecided) {
            return;
        }
        long before = asked.getAndAccumulate(wanted, Math::max);
        if (wanted > before) {
            requireNonNull(upstream.get()).request(wanted == Long.MAX_VALUE ? wanted : wanted - before);
        }
    }

    @Override
    protected void stop(RuntimeException reason) {
        stopped = true;
        call.running.remove(this);
        Subscription subscription = upstream.getAndSet(Operators.cancelledSubscription());
        if (subscription != null) {
            subscription.cancel();
        }
        // Reactor does not say when cancelled work has stopped, but work that holds another thread plainly has not.
        Thread busy = subscribingThread;
        if (busy == null || busy.equals(Thread.currentThread())) {
            end(null);
        }
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        if (!upstream.compareAndSet(null, subscription)) {
            subscription.cancel();
        } else if (call.isMono) {
            subscription.request(Long.MAX_VALUE);
        } else {
            call.running.add(this);
            passDemandOn();
        }
    }

    @Override
    public void onNext(T element) {
        if (call.isMono) {
            emitLast(element);
            return;
        }
        if (!hasEmitted) {
            hasEmitted = true;
            undecided = true;
        }
        emit(element);
    }

    @Override
    public void onError(Throwable failure) {
        call.running.remove(this);
        end(failure);
    }

    @Override
    public void onComplete() {
        call.running.remove(this);
        end(null);
    }
}
