package dev.seawall.config.internal.model;

import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Origin;
import dev.seawall.config.internal.tree.Problems;
import dev.seawall.config.internal.tree.Scalars;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes the model from trees of keys. It knows nothing of YAML, so properties can feed it too. */
public final class ServiceReader {
    static final List<String> SECTIONS =
            List.of("defaults", "templates", "dependencies", "routes", "pools", "listeners");
    private static final Pattern ROUTE = Pattern.compile("(?:([A-Za-z]+) +)?(/\\S*)");

    private record Named(Origin where, Values values) {}

    private final Problems problems = new Problems();
    private final Map<String, Named> templates = new LinkedHashMap<>();
    private final Map<String, Named> dependencies = new LinkedHashMap<>();
    private final Map<String, Named> routes = new LinkedHashMap<>();
    private final Map<String, Named> pools = new LinkedHashMap<>();
    private final Map<String, Named> listeners = new LinkedHashMap<>();
    private Values top = new Values();
    private Values defaults = new Values();

    private ServiceReader() {}

    /** Each layer overrides those before it, key by key. There is at least one. */
    public static Service read(List<Node.Block> layers) throws UnusableInput {
        ServiceReader reader = new ServiceReader();
        layers.forEach(reader::readLayer);
        Service service = reader.service(layers.get(layers.size() - 1).where());
        Consistency.check(service, reader.problems);
        reader.problems.throwIfAny();
        return service;
    }

    private void readLayer(Node.Block layer) {
        List<Node.Entry> rest = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Node.Entry entry : layer.entries()) {
            String section = Spelling.plain(entry.key());
            if (SECTIONS.contains(section) && !seen.add(section)) {
                problems.add(entry.where(), "'" + section + "' is given twice; join the two");
            }
            switch (section) {
                case "defaults" -> defaults = values(Keys.DEPENDENCY, entry).over(defaults);
                case "templates" -> readNamed(entry, Keys.DEPENDENCY, Scalars::name, templates);
                case "dependencies" -> readNamed(entry, Keys.DEPENDENCY, Scalars::name, dependencies);
                case "routes" -> readNamed(entry, Keys.ROUTE, ServiceReader::routeName, routes);
                case "pools" -> readNamed(entry, Keys.POOL, Scalars::name, pools);
                case "listeners" -> readNamed(entry, Keys.LISTENER, Scalars::name, listeners);
                default -> rest.add(entry);
            }
        }
        top = BlockReader.read(Keys.SERVICE, rest, problems).over(top);
    }

    private void readNamed(Node.Entry section, Scope scope, UnaryOperator<String> naming, Map<String, Named> into) {
        Set<String> seen = new HashSet<>();
        for (Node.Entry entry : BlockReader.entriesOf(section, problems)) {
            Named read = new Named(entry.where(), values(scope, entry));
            try {
                String name = naming.apply(entry.key());
                if (!seen.add(name)) {
                    problems.add(entry.where(), "'" + name + "' is given twice; keep one");
                }
                into.merge(
                        name,
                        read,
                        (lower, upper) ->
                                new Named(upper.where(), upper.values().over(lower.values())));
            } catch (IllegalArgumentException e) {
                problems.add(entry.where(), section.key() + ": " + e.getMessage());
            }
        }
    }

    private Values values(Scope scope, Node.Entry entry) {
        return BlockReader.read(scope, BlockReader.entriesOf(entry, problems), problems);
    }

    private static String routeName(String text) {
        Matcher parts = ROUTE.matcher(Scalars.name(text));
        if (!parts.matches()) {
            throw Scalars.wrong(text, "a route such as 'POST /checkout' or '/reports/*'");
        }
        return (parts.group(1) == null ? "" : parts.group(1).toUpperCase(Locale.ROOT) + " ") + parts.group(2);
    }

    private Service service(Origin where) {

        Map<String, Values> templateValues = new LinkedHashMap<>();
        templates.forEach((name, each) -> templateValues.put(name, each.values()));
        Templates inherit = new Templates(templateValues, problems);
        Values forAll = defaults.over(inherit.namedBy(defaults));
        Service service = new Service(
                where,
                top,
                forAll,
                new LinkedHashMap<>(),
                new ArrayList<>(),
                new LinkedHashMap<>(),
                new LinkedHashMap<>());
        dependencies.forEach((name, each) -> service.dependencies()
                .put(
                        name,
                        Dependency.of(
                                name,
                                each.where(),
                                each.values(),
                                inherit.namedBy(each.values()).over(forAll))));
        Values everyRoute = new Values();
        top.find(Keys.DEFAULT_DEADLINE)
                .ifPresent(deadline -> everyRoute.put(
                        Keys.DEADLINE,
                        deadline,
                        top.origin(Keys.DEFAULT_DEADLINE).orElse(where)));
        routes.forEach((name, each) -> {
            Values values = each.values().isOn(Keys.EXEMPT)
                    ? each.values()
                    : each.values().over(everyRoute);
            service.routes().add(new RouteSettings(name, each.where(), values));
        });
        pools.forEach((name, each) -> service.pools().put(name, each.values()));
        listeners.forEach((name, each) -> service.listeners().put(name, each.values()));
        return service;
    }
}
