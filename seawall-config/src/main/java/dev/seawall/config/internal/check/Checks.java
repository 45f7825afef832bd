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
            new RouteRules(checks, service).run();
        }
        return List.copyOf(checks.violations);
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
