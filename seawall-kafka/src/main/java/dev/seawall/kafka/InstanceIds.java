package dev.seawall.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.seawall.messaging.internal.SubscriptionRequest;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Gives each consumer a {@code group.instance.id} of its own. Two members of a group with the same one fence each other. */
final class InstanceIds {
    private static final int LONGEST = 249;

    private final @Nullable String configured;

    /** Holds a group and a topic for each consumer that was fenced. */
    private final Set<List<String>> givenUp = ConcurrentHashMap.newKeySet();

    InstanceIds(@Nullable String configured) {
        this.configured = configured;
    }

    /** The topic is part of it, since one name on two topics makes two members of one group. */
    @Nullable
    String of(SubscriptionRequest request) {
        if (configured == null || givenUp.contains(keyOf(request))) {
            return null;
        }
        String id = configured + "." + request.queue();
        return id.length() <= LONGEST
                ? id
                : UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).toString();
    }

    /** Another has taken its id. Taking it back would fence that one in turn, and neither would finish a record. */
    void giveUp(SubscriptionRequest request) {
        givenUp.add(keyOf(request));
    }

    List<String> warnings(SubscriptionRequest request) {
        return givenUp.contains(keyOf(request))
                ? List.of(
                        "another instance has the same group.instance.id, so this one goes on without. Give each its own")
                : List.of();
    }

    private static List<String> keyOf(SubscriptionRequest request) {
        return List.of(request.consumer(), request.queue());
    }
}
