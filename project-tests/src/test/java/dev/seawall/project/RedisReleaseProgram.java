package dev.seawall.project;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.awaitility.Awaitility.await;

import dev.seawall.Guard;
import dev.seawall.Outcome;
import dev.seawall.PerKey;
import dev.seawall.redis.RedisFleet;
import dev.seawall.redis.RedisFleet.Switch;

/** Runs on a release's own jars, and leaves in Redis what a service would. So it may use only the API of 0.2.0. */
public final class RedisReleaseProgram {
    static final String SERVICE = "Zoë's shop";

    private RedisReleaseProgram() {}

    public static void main(String[] args) throws Exception {
        System.out.println(
                RedisFleet.class.getProtectionDomain().getCodeSource().getLocation());
        try (RedisFleet fleet = RedisFleet.join(args[0], SERVICE)) {
            await().atMost(ofMinutes(1)).ignoreExceptions().untilAsserted(() -> {
                for (Switch each : Switch.values()) {
                    fleet.setSwitch(each.name(), Switch.OFF);
                    fleet.setSwitch(each.name(), each);
                }
            });
            Guard guard = limited(fleet);
            use(guard, guard, 6);
            use(guard, guard.forKey("ann"), 13);
            // It stays beside an instance of today's code, as in a rolling upgrade, until that tells it to go.
            fleet.setSwitch("written", Switch.OFF);
            await().atMost(ofMinutes(2))
                    .until(() -> fleet.switchOf("leave") == Switch.OFF && fleet.switchOf("OFF") == Switch.NONE);
        }
        System.exit(0);
    }

    static Guard limited(RedisFleet fleet) {
        return Guard.builder("partner")
                .timeout(ofMinutes(1))
                .rateLimit(fleet.rateLimit("partner", 10, ofHours(1)))
                .perKey(PerKey.upTo(10).rateLimit())
                .build();
    }

    /** Calls until the guard, with all its keys, has let this many through. */
    static void use(Guard guard, Guard forKey, int total) {
        await().atMost(ofMinutes(1))
                .until(() ->
                        forKey.call(() -> 1, refused -> 0) == 1 && guard.stats().calls(Outcome.SUCCESS) == total);
    }
}
