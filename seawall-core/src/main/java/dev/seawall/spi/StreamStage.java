package dev.seawall.spi;

import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The stage of a {@link StreamAttempt}. It says when the guard, or a tool that injects faults, has begun to listen. */
final class StreamStage extends CompletableFuture<Object> {
    private final Runnable onListening;

    StreamStage(Runnable onListening) {
        this.onListening = onListening;
    }

    @Override
    public CompletableFuture<Object> whenComplete(BiConsumer<? super Object, ? super Throwable> action) {
        return listening(super.whenComplete(action));
    }

    @Override
    public <U> CompletableFuture<U> thenApply(Function<? super Object, ? extends U> function) {
        return listening(super.thenApply(function));
    }

    private <U> CompletableFuture<U> listening(CompletableFuture<U> dependent) {
        onListening.run();
        return dependent;
    }
}
