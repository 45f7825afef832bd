package dev.seawall.project;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.seawall.BulkheadFullException;
import dev.seawall.CallContext;
import dev.seawall.CallRejectedException;
import dev.seawall.CallTimeoutException;
import dev.seawall.CircuitBreaker;
import dev.seawall.CircuitOpenException;
import dev.seawall.ContextCarrier;
import dev.seawall.FailedResultException;
import dev.seawall.Fallback;
import dev.seawall.Guard;
import dev.seawall.GuardException;
import dev.seawall.GuardListener;
import dev.seawall.Outcome;
import dev.seawall.OverloadedException;
import dev.seawall.Priority;
import dev.seawall.RateLimitedException;
import dev.seawall.Registration;
import dev.seawall.SwitchedOffException;
import dev.seawall.Task;
import dev.seawall.TimeSource;
import dev.seawall.Work;
import dev.seawall.spi.CallAdapter;
import dev.seawall.spi.CallTrait;
import dev.seawall.spi.Lease;
import dev.seawall.spi.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class PackagesTest {
    /** The core's packages from the top down. Each may use those after it. */
    private static final List<String> LAYERS = List.of(
            "dev.seawall",
            "dev.seawall.spi",
            "dev.seawall.internal.driver",
            "dev.seawall.internal.call",
            "dev.seawall.internal.replica",
            "dev.seawall.internal.strategy",
            "dev.seawall.internal.timeout",
            "dev.seawall.internal");

    /** Released types cannot move, so the layers below name these: exceptions, values, and what users implement. */
    private static final Set<Class<?>> NAMED_FROM_BELOW = Set.of(
            BulkheadFullException.class,
            CallRejectedException.class,
            CallTimeoutException.class,
            CircuitOpenException.class,
            FailedResultException.class,
            GuardException.class,
            OverloadedException.class,
            RateLimitedException.class,
            SwitchedOffException.class,
            Task.class,
            CallContext.class,
            CallTrait.class,
            CircuitBreaker.State.class,
            Lease.Terms.class,
            Outcome.class,
            Priority.class,
            Verdict.class,
            CallAdapter.class,
            ContextCarrier.class,
            Fallback.class,
            GuardListener.class,
            Lease.class,
            Registration.class,
            TimeSource.class,
            Work.class);

    private static JavaClasses classes;

    @BeforeAll
    static void readTheModules() throws IOException {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        try (Stream<Path> modules = Files.list(Project.ROOT)) {
            classes = new ClassFileImporter()
                    .importPaths(modules.filter(
                                    module -> module.getFileName().toString().startsWith("seawall-"))
                            .map(module -> module.resolve("target/classes"))
                            .filter(Files::exists)
                            .toList());
        }
        assertThat(classes.contain(Guard.class)).isTrue();
    }

    private static Stream<Dependency> usesFrom(Predicate<String> packages) {
        return classes.stream()
                .filter(type -> packages.test(type.getPackageName()))
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream());
    }

    @Test
    void theCoresLayersUseOnlyThoseBelowThemAndExactlyTheListedTypes() {
        Stream<String> usedFromBelow = usesFrom(LAYERS::contains)
                .filter(use -> LAYERS.contains(use.getTargetClass().getPackageName()))
                .filter(use -> LAYERS.indexOf(use.getTargetClass().getPackageName())
                        < LAYERS.indexOf(use.getOriginClass().getPackageName()))
                .map(use -> use.getTargetClass().getBaseComponentType().getName())
                .distinct();

        assertThat(usedFromBelow)
                .containsExactlyInAnyOrderElementsOf(
                        NAMED_FROM_BELOW.stream().map(Class::getName).toList());
    }

    @Test
    void noOtherPackagesFormACycle() {
        slices().matching("dev.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(
                        resideInAnyPackage(LAYERS.subList(1, LAYERS.size()).toArray(String[]::new)),
                        resideInAnyPackage("dev.seawall", "dev.seawall.spi"))
                .ignoreDependency(resideInAnyPackage("..internal.access"), DescribedPredicate.alwaysTrue())
                .check(classes);
    }

    @Test
    void eachJobOfTheStarterUsesOnlyWhatIsCommon_andCloudAlsoUsesHttp() {
        String starter = "dev.seawall.spring.auto";
        Stream<String> uses = usesFrom(name -> name.startsWith(starter + "."))
                .filter(use -> use.getTargetClass().getPackageName().startsWith(starter))
                .filter(use -> !use.getTargetClass()
                        .getPackageName()
                        .equals(use.getOriginClass().getPackageName()))
                .map(use -> (use.getOriginClass().getPackageName() + " > "
                                + use.getTargetClass().getPackageName())
                        .replace(starter + ".", ""));
        assertThat(uses.distinct().filter(use -> !use.endsWith(" > common"))).containsExactly("cloud > http");
        assertThat(classes.stream()
                        .filter(type -> type.getPackageName().equals(starter) && type.isTopLevelClass())
                        .map(JavaClass::getSimpleName))
                .containsExactlyInAnyOrder(
                        "SeawallAutoConfiguration", "SeawallCircuitBreakerAutoConfiguration", "package-info");
    }

    @Test
    void onlyTheStarterAndTheReadersOfItsFilesUseSpring() {
        Stream<String> users = usesFrom(name -> !name.startsWith("dev.seawall.spring"))
                .filter(use -> use.getTargetClass().getPackageName().startsWith("org.springframework"))
                .map(use -> use.getOriginClass().getPackageName());
        assertThat(users.distinct()).containsExactly("dev.seawall.config.internal.spring");
    }

    @Test
    void theAdaptersUseNothingOfTheEngine() {
        Stream<String> used = usesFrom(name -> name.matches(
                        "dev\\.seawall\\.(http|okhttp|apache|feign|grpc|reactor|kotlin|jdbc|servlet)\\b.*"))
                .map(use -> use.getTargetClass().getPackageName());

        assertThat(used.distinct())
                .contains("dev.seawall.spi")
                .noneMatch(name -> name.startsWith("dev.seawall.internal."));
    }

    private static Stream<String> usersOf(Predicate<JavaClass> used) {
        return usesFrom(name -> true)
                .filter(use -> used.test(use.getTargetClass()))
                .map(use -> use.getOriginClass().getPackageName())
                .distinct();
    }

    @Test
    void everyServerAdmitsRequestsThroughTheSharedRules() {
        assertThat(usersOf(type -> type.getPackageName().equals("dev.seawall.internal.shed")))
                .containsExactlyInAnyOrder("dev.seawall.shed", "dev.seawall.internal.shed");
        assertThat(usersOf(type -> type.getName().equals("dev.seawall.spi.Admission")))
                .contains("dev.seawall.spi.server")
                .noneMatch(name -> name.matches("dev\\.seawall\\.(servlet|grpc|spring)\\b.*"));
    }

    @Test
    void onlyFeignAndTheStartersClientsReuseAnotherModulesBridge() {
        for (String client : List.of("dev.seawall.http", "dev.seawall.okhttp", "dev.seawall.apache")) {
            assertThat(usersOf(type -> type.getPackageName().equals(client + ".internal")))
                    .isSubsetOf(client, client + ".internal", "dev.seawall.feign", "dev.seawall.spring.auto.http");
        }
        assertThat(usersOf(type -> type.getPackageName().equals("dev.seawall.apache.internal")))
                .contains("dev.seawall.feign", "dev.seawall.spring.auto.http");
    }

    @Test
    void noPublicMethodIsForInternalUse() {
        assertThat(classes.stream().flatMap(type -> type.getMethods().stream()).map(JavaMethod::getName))
                .noneMatch(name -> name.matches("internal[A-Z].*"));
    }

    @Test
    void theRootPackageStaysSmall() throws IOException {
        try (Stream<Path> files = Files.list(Project.ROOT.resolve("seawall-core/src/main/java/dev/seawall"))) {
            assertThat(files.filter(Files::isRegularFile)).hasSizeLessThanOrEqualTo(35);
        }
    }
}
