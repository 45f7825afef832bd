package dev.seawall.cli.drill;

import dev.seawall.cli.drill.Proxies.Call;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The calls that one request for each page makes in health, seen while the load is paused.
 * The routes that the service also calls with no request are left out.
 */
record Footprints(Map<String, List<Call>> byPage) {
    static final Footprints NONE = new Footprints(Map.of());

    static Footprints take(Plan plan, LoadGenerator load, Proxies proxies) throws InterruptedException {
        load.pause(plan.timing().limit());
        proxies.takeCalls();
        load.pause(plan.timing().giveUp());
        Set<String> background =
                proxies.takeCalls().stream().map(Footprints::nameOf).collect(Collectors.toSet());
        Map<String, List<Call>> byPage = new LinkedHashMap<>();
        for (Plan.Page page : plan.pages()) {
            load.sendOne(page);
            load.pause(plan.timing().limit());
            byPage.put(
                    page.name(),
                    proxies.takeCalls().stream()
                            .filter(call -> !background.contains(nameOf(call)))
                            .toList());
        }
        return new Footprints(byPage);
    }

    List<Call> of(Plan.Page page, Plan.Dependency dependency) {
        return byPage.getOrDefault(page.name(), List.of()).stream()
                .filter(call -> call.isTo(dependency))
                .toList();
    }

    private static String nameOf(Call call) {
        return call.dependency().name() + " " + call.route();
    }
}
