package dev.seawall.spring.auto.http;

import dev.seawall.internal.access.CoreAccess;
import dev.seawall.internal.replica.ReplicaUse;
import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;

/** The instances that one blocking request may go to, and the one that has been chosen ahead of its first attempt. */
record Proposal(List<ServiceInstance> instances, List<URI> addresses, ServiceInstance first) {
    /** The list may come on another thread, so the thread that waits for it holds only the place where it is put. */
    private static final ThreadLocal<@Nullable AtomicReference<Proposal>> AWAITED = new ThreadLocal<>();

    static AtomicReference<Proposal> awaitedByThisThread() {
        AtomicReference<Proposal> place = new AtomicReference<>();
        AWAITED.set(place);
        return place;
    }

    /** Returns what this thread has just been proposed, if that is this instance. */
    @SuppressWarnings("ReferenceEquality")
    static @Nullable Proposal take(ServiceInstance instance) {
        AtomicReference<Proposal> place = AWAITED.get();
        AWAITED.remove();
        Proposal proposal = place == null ? null : place.get();
        return proposal != null && proposal.first == instance ? proposal : null;
    }

    /** Call it inside an attempt. */
    ServiceInstance forAttempt() {
        ReplicaUse use = CoreAccess.get().currentReplicaUse();
        return use == null ? first : instances.get(addresses.indexOf(use.among(addresses, first.getUri())));
    }
}
