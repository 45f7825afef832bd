package dev.seawall.config.internal.check;

import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Rule;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs every rule over some services, in time that grows with their size and no faster. */
public final class Checks {
    private final List<RuleViolation> violations = new ArrayList<>();

    private Checks() {}

    /** Every violation, waived or not, service by service. */
    public static List<RuleViolation> run(List<Service> services) {
        Checks checks = new Checks();
        ChainRules chains = new ChainRules(checks, new CallGraph(services));
        for (Service service : services) {
            for (Dependency dependency : service.dependencies().values()) {
                new DependencyRules(checks, service, dependency).run();
                chains.run(service, dependency);
            }
            checks.checkDefaults(service);
            new RouteRules(checks, service).run();
        }
        return List.copyOf(checks.violations);
    }

    /** Resilience4j gave such calls a second, and no dependency stands for them. */
    private void checkDefaults(Service service) {
        Values defaults = service.defaults();
        boolean asksForTimeout = defaults.find(Keys.ONLY).orElse(List.of()).contains("timeout");
        if (!defaults.has(Keys.TIMEOUT)
                && service.values().find(Keys.UNDECLARED_IDS).orElse(asksForTimeout)) {
            report(
                    Rule.NO_DEFAULT_TIMEOUT,
                    service.values()
                            .origin(Keys.UNDECLARED_IDS)
                            .or(() -> defaults.origin(Keys.ONLY))
                            .orElse(service.where()),
                    "defaults: a Feign client or a Spring Cloud id that is no dependency has no guard and no time limit. Set"
                            + " defaults.timeout, or say 'undeclared-ids: false' if there is none.");
        }
    }

    /** {@code subjects} are the blocks in which a waiver counts. */
    void report(Rule rule, Origin where, String message, Values... subjects) {
        Optional<String> waiver = Optional.empty();
        for (Values subject : subjects) {
            waiver = waiver.or(() -> Keys.waiverIn(subject, rule));
        }
        violations.add(new RuleViolation(rule, where, message, waiver));
    }
}
