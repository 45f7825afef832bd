package dev.seawall.project;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javassist.Modifier;
import javassist.bytecode.AnnotationDefaultAttribute;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a release's manual shows of the Java API is still there. It needs today's jars, and the releases from git history. */
@Tag("servers")
class CompatibilityTest {
    private static final Pattern CODE = Pattern.compile("(?s)```.*?```|`[^`]+`");
    private static final Pattern WORD = Pattern.compile("\\w+");
    private static final Pattern LIBRARY = Pattern.compile("seawall-(?!agent|cli|bom)[a-z-]+");

    static Stream<Path> releases() throws Exception {
        return StoredByReleasesTest.releases();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void nothingThatItsManualShowsHasBroken(Path release) throws IOException {
        assertThat(breaks(jarsOf(release), todaysJars(), Files.readString(release.resolve("manual.md"))))
                .isEmpty();
    }

    @Test
    void goingBackToTheFirstReleaseBreaksWhatIsShownAndNothingElse() throws Exception {
        List<JApiCmpArchive> first = jarsOf(releases().findFirst().orElseThrow());
        assertThat(breaks(todaysJars(), first, "Use `Guard.standard(name)` with PerKey."))
                .isEmpty();
        assertThat(breaks(todaysJars(), first, "Use `Guard.standard(name).backgroundTimeout(limit)`."))
                .anyMatch(found -> found.startsWith("dev.seawall.Guard$Builder.backgroundTimeout"));
        assertThat(breaks(todaysJars(), first, "Use `PerKey`."))
                .anyMatch(found -> found.startsWith("dev.seawall.PerKey"));
    }

    private static List<JApiCmpArchive> jarsOf(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().matches(LIBRARY + "(-[\\d.]+)?\\.jar"))
                    .map(jar -> new JApiCmpArchive(jar.toFile(), "0"))
                    .toList();
        }
    }

    private static List<JApiCmpArchive> todaysJars() throws IOException {
        List<JApiCmpArchive> all = new ArrayList<>();
        try (Stream<Path> modules = Files.list(Project.ROOT)) {
            for (Path module : modules.filter(each ->
                            LIBRARY.matcher(each.getFileName().toString()).matches())
                    .toList()) {
                assertThat(jarsOf(module.resolve("target")))
                        .as("the jar of %s; run scripts/compat", module)
                        .hasSize(1);
                all.addAll(jarsOf(module.resolve("target")));
            }
        }
        return all;
    }

    private static List<String> breaks(List<JApiCmpArchive> before, List<JApiCmpArchive> after, String manual) {
        Set<String> words = CODE.matcher(manual)
                .results()
                .flatMap(code -> WORD.matcher(code.group()).results())
                .map(MatchResult::group)
                .collect(toSet());
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getIgnoreMissingClasses().setIgnoreAllMissingClasses(true); // those of the hosts' libraries
        List<String> breaks = new ArrayList<>();
        for (JApiClass type : shownTypes(new JarArchiveComparator(options).compare(before, after), words)) {
            String name = type.getFullyQualifiedName();
            addBreaks(name, type, breaks);
            addBreaks(name, type.getSuperclass(), breaks);
            type.getInterfaces().forEach(implemented -> addBreaks(name, implemented, breaks));
            shownMembers(type, words).forEach(member -> addBreaks(name + "." + member.getName(), member, breaks));
            type.getFields().stream()
                    .filter(field -> words.contains(field.getName()))
                    .forEach(field -> addBreaks(name + "." + field.getName(), field, breaks));
        }
        return breaks;
    }

    private static void addBreaks(String where, JApiCompatibility part, List<String> breaks) {
        part.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .forEach(change -> breaks.add(where + ": " + change.getType()));
    }

    /** Those that the manual names, and those that a program meets through their shown members. */
    private static Set<JApiClass> shownTypes(List<JApiClass> all, Set<String> words) {
        Map<String, JApiClass> released = all.stream()
                .filter(type -> type.getOldClass()
                        .filter(old -> Modifier.isPublic(old.getModifiers()))
                        .isPresent())
                .filter(type -> !type.getFullyQualifiedName().contains(".internal."))
                .collect(toMap(JApiClass::getFullyQualifiedName, type -> type));
        Deque<JApiClass> found = new ArrayDeque<>();
        released.forEach((name, type) -> {
            if (words.containsAll(List.of(name.replaceFirst(".*\\.", "").split("\\$", -1)))) {
                found.add(type);
            }
        });
        Set<JApiClass> shown = new LinkedHashSet<>();
        while (!found.isEmpty()) {
            JApiClass type = found.remove();
            if (shown.add(type)) {
                shownMembers(type, words)
                        .flatMap(CompatibilityTest::typesIn)
                        .filter(released::containsKey)
                        .forEach(name -> found.add(released.get(name)));
            }
        }
        return shown;
    }

    private static Stream<JApiBehavior> shownMembers(JApiClass type, Set<String> words) {
        return namedMembers(type, words).filter(CompatibilityTest::isOpenToUsers);
    }

    private static Stream<JApiBehavior> namedMembers(JApiClass type, Set<String> words) {
        return Stream.concat(
                type.getConstructors().stream()
                        .filter(constructor ->
                                words.contains(constructor.getName().replaceFirst(".*[.$]", ""))),
                type.getMethods().stream()
                        .filter(method -> mustBeImplemented(method)
                                || (method.getChangeStatus() != JApiChangeStatus.NEW
                                        && words.contains(method.getName()))));
    }

    private static boolean isOpenToUsers(JApiBehavior member) {
        return member.getAccessModifier()
                .getOldModifier()
                .map(access -> access.getLevel() >= AccessModifier.PROTECTED.getLevel())
                .orElse(true);
    }

    private static boolean mustBeImplemented(JApiMethod method) {
        return method.getOldMethod()
                .or(method::getNewMethod)
                .filter(declared -> Modifier.isAbstract(declared.getModifiers())
                        && declared.getMethodInfo2().getAttribute(AnnotationDefaultAttribute.tag) == null)
                .isPresent();
    }

    private static Stream<String> typesIn(JApiBehavior member) {
        if (member.getChangeStatus() == JApiChangeStatus.NEW) {
            return Stream.of();
        }
        Stream<String> parameters = member.getParameters().stream().map(parameter -> parameter.getType());
        return member instanceof JApiMethod method
                ? Stream.concat(parameters, Stream.of(method.getReturnType().getOldReturnType()))
                : parameters;
    }
}
