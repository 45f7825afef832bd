package dev.seawall.messaging;

import dev.seawall.Guard;
import dev.seawall.Retry;
import dev.seawall.internal.Causes;
import dev.seawall.jdbc.internal.Outages;
import dev.seawall.messaging.internal.Envelope;
import dev.seawall.messaging.internal.PublishResult;
import dev.seawall.messaging.internal.consumer.ConsumerSettings;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Runs a relay's handler on one message, and says what came of it as a broker would. */
record RelayedHandler(MessageHandler handler, List<MessageInterceptor> innermostFirst, Guard deadline, Retry retry)
        implements Function<Envelope, PublishResult> {
    @Override
    public PublishResult apply(Envelope envelope) {
        ConsumerSettings.Thrown thrown =
                new HandlerInvocation(handler, innermostFirst, deadline, new Message(envelope)).run();
        boolean isStopping = Thread.interrupted();
        if (thrown == null) {
            return PublishResult.SENT;
        }
        List<Throwable> causes = Causes.of(thrown.exception()).toList();
        String reason = causes.stream().map(Throwable::toString).collect(Collectors.joining("; caused by "));
        if (causes.stream().anyMatch(MessageRejectedException.class::isInstance)) {
            return PublishResult.refused(reason);
        }
        if (isStopping || Outages.reasonFor(causes, thrown.metOutage(), Outages::isKnown) != Outages.Reason.MESSAGE) {
            return PublishResult.busy(reason);
        }
        return retry.retries(causes.get(0)) ? PublishResult.unroutable(reason) : PublishResult.refused(reason);
    }
}
