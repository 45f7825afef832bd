package dev.seawall.spring.auto.common;

import dev.seawall.Guard;
import dev.seawall.config.ConfigException;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.LiveGuards;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.config.internal.model.Dependency;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.Stages;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.internal.Logs;
import dev.seawall.spi.http.HttpGuard;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Finds the guard for a name, as the application's methods and clients are to use it just now. */
public final class Dependencies implements SmartLifecycle {
    public static final System.Logger LOG = Logs.named("dev.seawall.spring");

    /** A cold JVM and a first connection take far longer than a timeout allows, but a start must not hang for ever. */
    private static final Duration WHILE_STARTING = Duration.ofSeconds(60);

    private static final int MOST_REMEMBERED = 1000;

    public final SeawallConfig config;
    public final LiveGuards guards;
    /** The settings that the application started with. */
    public final Service started;

    private final Map<String, Guard> patientGuards = new ConcurrentHashMap<>();
    private final Map<String, HttpGuard> httpGuards = new ConcurrentHashMap<>();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();
    private volatile boolean running;
    private volatile boolean hasStarted;

    public Dependencies(SeawallConfig config) {
        this.config = config;
        this.guards = ConfigAccess.get().guardsOf(config);
        this.started = guards.service();
    }

    public boolean hasStarted() {
        return hasStarted;
    }

    public Guard guard(String name) {
        return hasStarted ? config.guard(name) : patientGuards.computeIfAbsent(name, this::patientCopy);
    }

    private Guard patientCopy(String name) {
        Guard guard = config.guard(name);
        Duration limit = guard.timeout().compareTo(WHILE_STARTING) > 0 ? guard.timeout() : WHILE_STARTING;
        return guard.toBuilder().timeout(limit).attemptTimeout(limit).build();
    }

    public HttpGuard http(String name) {
        return hasStarted ? httpGuards.computeIfAbsent(name, this::newHttpGuard) : newHttpGuard(name);
    }

    private HttpGuard newHttpGuard(String name) {
        return Stages.http(guard(name), valuesAtTheStart(name));
    }

    public Values valuesAtTheStart(String name) {
        Dependency dependency = started.dependencies().get(name);
        return dependency == null ? started.defaults() : dependency.values();
    }

    /** Returns the dependency that another library's id names. Registries and Spring's binder change case and dashes. */
    @Nullable
    public String named(String id) {
        Set<String> names = guards.service().dependencies().keySet();
        if (names.contains(id)) {
            return id;
        }
        String plain = Spelling.plain(id);
        return names.stream()
                .filter(name -> Spelling.plain(name).equals(plain))
                .findFirst()
                .orElse(null);
    }

    /** Like {@link #named}, but an id that names none gets the defaults, if they have a timeout. */
    @Nullable
    public String namedOrDefault(String id) {
        String name = named(id);
        try {
            return name != null || !guards.declareWithDefaults(id) ? name : id;
        } catch (UnusableInput | IllegalArgumentException e) {
            throw new ConfigException("The defaults cannot guard " + Logs.quote(id) + ": " + e.getMessage());
        }
    }

    /** Logs the problem once. Under the strict setting, it returns the message to refuse the call with instead. */
    public Optional<String> reportUnguarded(String problem) {
        if (started.values().isOn(Keys.REFUSE_UNDECLARED_HOSTS)) {
            return Optional.of(problem + "; declare it, or turn seawall.refuse-undeclared-hosts off");
        }
        warnOnce(problem);
        return Optional.empty();
    }

    /** Logs what is not guarded, and lists it in the endpoint. */
    public void warnOnce(String problem) {
        if (reported.size() < MOST_REMEMBERED && reported.add(problem)) {
            LOG.log(Level.WARNING, problem);
        }
    }

    public List<String> unguardedCalls() {
        return reported.stream().sorted().toList();
    }

    /** After every singleton has been made, and before a web server or a consumer takes work. */
    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public void start() {
        hasStarted = true;
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
