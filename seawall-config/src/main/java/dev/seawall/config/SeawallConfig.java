package dev.seawall.config;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.Registration;
import dev.seawall.TimeSource;
import dev.seawall.config.internal.ConfigFiles;
import dev.seawall.config.internal.LiveGuards;
import dev.seawall.config.internal.SharedState;
import dev.seawall.config.internal.SharedStates;
import dev.seawall.config.internal.access.ConfigAccess;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.RestartOnlySettings;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.model.ServiceReader;
import dev.seawall.config.internal.model.Stages;
import dev.seawall.config.internal.model.Values;
import dev.seawall.config.internal.tree.Node;
import dev.seawall.config.internal.tree.Spelling;
import dev.seawall.config.internal.tree.UnusableInput;
import dev.seawall.http.GuardedHttpClient;
import dev.seawall.internal.Logs;
import dev.seawall.shed.LoadShedder;
import dev.seawall.spi.http.HttpGuard;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The guards that a {@code seawall.yaml} describes. Load it once and share it; it is thread-safe.
 *
 * <p>A method that takes a dependency's name throws {@link ConfigException}, with the nearest name, if there is none.
 */
public final class SeawallConfig implements AutoCloseable {
    private static final System.Logger LOG = Logs.named(SeawallConfig.class.getName());

    static {
        ConfigAccess.install(new ConfigAccess() {
            @Override
            public SeawallConfig load(
                    Builder builder,
                    List<Node.Block> layers,
                    Consumer<Guard.Builder> forEveryGuard,
                    @Nullable String applicationName) {
                builder.applicationName = applicationName;
                builder.forEveryGuard = forEveryGuard;
                return builder.loadLayers(layers);
            }

            @Override
            public void update(SeawallConfig config, List<Node.Block> layers) {
                synchronized (config.lock) {
                    if (!layers.equals(config.layers)) {
                        config.apply(layers);
                    }
                }
            }

            @Override
            public LiveGuards guardsOf(SeawallConfig config) {
                return config.guards;
            }
        });
    }

    final Service started;
    private final @Nullable Path file;
    private final LiveGuards guards;
    private final LoadShedder shedder;
    private final Object lock = new Object();
    private volatile List<Node.Block> layers;
    private @Nullable HttpClient sharedClient;

    private SeawallConfig(Builder from, @Nullable Path file, List<Node.Block> layers) throws UnusableInput {
        Map<String, Consumer<Guard.Builder>> customizers = Map.copyOf(from.customizers);
        TimeSource time = from.time;
        Consumer<Guard.Builder> forEveryGuard = from.forEveryGuard;
        this.file = file;
        this.layers = layers;
        this.started = ServiceReader.read(layers);
        this.shedder = Stages.shedder(started.values().find(Keys.SERVICE_NAME).orElse("server"), started.values())
                .timeSource(time)
                .build();
        SharedState shared = SharedStates.join(started, Objects.requireNonNullElse(from.applicationName, "default"));
        try {
            this.guards = new LiveGuards(
                    started,
                    (name, guard) -> forEveryGuard
                            .andThen(customizers.getOrDefault(name, unchanged -> {}))
                            .accept(guard.timeSource(time)),
                    shared);
            for (String name : customizers.keySet()) {
                guards.guard(name);
            }
        } catch (UnusableInput | RuntimeException refused) {
            Optional.ofNullable(shared).ifPresent(SharedState::close);
            throw refused;
        }
    }

    /**
     * Reads a file, and those that it extends.
     *
     * @throws ConfigException with every problem, if the file is not valid or a check finds an error in it
     */
    public static SeawallConfig load(Path file) {
        return builder().load(file);
    }

    /** Starts a configuration that needs more than a file can say, or that is a resource. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns the names of the dependencies, in the order of the file. */
    public List<String> dependencies() {
        return List.copyOf(guards.service().dependencies().keySet());
    }

    /** Returns a dependency's guard, which is the same object after any reload. */
    public Guard guard(String dependency) {
        try {
            return guards.guard(dependency);
        } catch (UnusableInput e) {
            throw new ConfigException(e);
        }
    }

    /** Returns a client behind a dependency's guard. Such clients share one JDK client: closing one closes all. */
    public GuardedHttpClient httpClient(String dependency) {
        synchronized (lock) {
            if (sharedClient == null) {
                sharedClient = HttpClient.newHttpClient();
            }
            return httpClient(dependency, sharedClient);
        }
    }

    /** Returns a client that sends through yours, behind a dependency's guard and with its {@code http} settings. */
    public GuardedHttpClient httpClient(String dependency, HttpClient client) {
        return GuardedHttpClient.wrap(client, httpGuard(dependency));
    }

    /** Returns a dependency's guard with its {@code http} settings, for the adapter of any HTTP client. */
    public HttpGuard httpGuard(String dependency) {
        return Stages.http(guard(dependency), valuesOf(dependency));
    }

    /**
     * Returns a dependency's {@code url}.
     *
     * @throws ConfigException if it has none
     */
    public URI url(String dependency) {
        return URI.create(valuesOf(dependency)
                .find(Keys.URL)
                .orElseThrow(() -> refusal("'" + dependency + "' has no url; give it one")));
    }

    /** Returns the service's one load shedder. */
    public LoadShedder shedder() {
        return shedder;
    }

    /**
     * Returns where a dependency's setting, such as {@code retry.attempts}, came from: {@code file:line}, or
     * {@code Guard.standard}. It is empty for a setting that has no value.
     *
     * @throws ConfigException if there is no such key
     */
    public Optional<String> origin(String dependency, String key) {
        return valuesOf(dependency)
                .origin(Keys.DEPENDENCY
                        .find(key)
                        .orElseThrow(() -> refusal("unknown key '" + key + "'"
                                + Spelling.suggestion(
                                        key,
                                        Keys.DEPENDENCY.keys().stream()
                                                .map(String::valueOf)
                                                .toList()))))
                .map(String::valueOf);
    }

    /**
     * Reads the file again. Guards take their new settings, and keep their permits and breaker state. Changes to routes,
     * the shedder, {@code url} and {@code http} need a restart, and are logged.
     *
     * @throws ConfigException as {@link #load} does, or if a dependency is gone; nothing has changed then
     * @throws IllegalStateException if this was loaded from a resource
     */
    public void reload() {
        synchronized (lock) {
            try {
                apply(ConfigFiles.layers(file()));
            } catch (UnusableInput e) {
                throw new ConfigException(e);
            }
        }
    }

    /**
     * Reloads whenever the file, or one that it extends, has changed and then held still for half a second, until the
     * result is closed. A change that is refused is logged once as a warning.
     *
     * @throws IllegalStateException if this was loaded from a resource
     */
    public Registration watch() {
        return watch(refused -> {});
    }

    /** Like {@link #watch()}, and gives each refusal to a listener too, on the watcher's thread. */
    public Registration watch(Consumer<ConfigException> onRefused) {
        return watcher(requireNonNull(onRefused, "onRefused")).start();
    }

    /**
     * Leaves the {@code shared-state}, if there is one, and otherwise does nothing. The guards go on working, and a
     * shared limit keeps to this instance's last share.
     */
    @Override
    public void close() {
        guards.sharedState().ifPresent(SharedState::close);
    }

    ConfigFileWatcher watcher(Consumer<ConfigException> onRefused) {
        return new ConfigFileWatcher(file(), layers, this::apply, refused -> {
            LOG.log(
                    WARNING,
                    () -> "The settings in use stay, since the new ones are refused:\n" + refused.getMessage());
            onRefused.accept(refused);
        });
    }

    private void apply(List<Node.Block> next) {
        List<String> waiting;
        synchronized (lock) {
            try {
                guards.update(ServiceReader.read(next));
            } catch (UnusableInput e) {
                throw new ConfigException(e);
            }
            layers = next;
            waiting = RestartOnlySettings.neededFor(started, guards.service());
        }
        LOG.log(
                waiting.isEmpty() ? INFO : WARNING,
                () -> "Reloaded " + (file == null ? "Seawall's settings" : file)
                        + (waiting.isEmpty() ? "" : ". These changes need a restart: " + waiting));
    }

    private Path file() {
        if (file == null) {
            throw new IllegalStateException("A resource cannot be reloaded; load a file instead");
        }
        return file;
    }

    private Values valuesOf(String dependency) {
        guard(dependency);
        return requireNonNull(guards.service().dependencies().get(dependency)).values();
    }

    private ConfigException refusal(String problem) {
        return new ConfigException(new UnusableInput(started.where().file() + ": " + problem));
    }

    /** Adds to a configuration what only code can say. */
    public static final class Builder {
        private final Map<String, Consumer<Guard.Builder>> customizers = new HashMap<>();
        private TimeSource time = TimeSource.system();
        private Consumer<Guard.Builder> forEveryGuard = unchanged -> {};

        private @Nullable String applicationName;

        private Builder() {}

        /**
         * Adds a step that adjusts a dependency's guard after the file's settings, at the start and on every reload. The
         * checks do not see what it sets, and {@code enabled: false} beats its kill switch.
         */
        public Builder customize(String dependency, Consumer<Guard.Builder> customizer) {
            customizers.merge(requireNonNull(dependency, "dependency"), customizer, Consumer::andThen);
            return this;
        }

        /** Sets the clock of the guards and the shedder, for tests. */
        public Builder timeSource(TimeSource time) {
            this.time = requireNonNull(time, "time");
            return this;
        }

        private SeawallConfig loadLayers(List<Node.Block> layers) {
            try {
                return new SeawallConfig(this, null, layers);
            } catch (UnusableInput e) {
                throw new ConfigException(e);
            }
        }

        /** Like {@link SeawallConfig#load}. */
        public SeawallConfig load(Path file) {
            try {
                return new SeawallConfig(this, file, ConfigFiles.layers(file));
            } catch (UnusableInput e) {
                throw new ConfigException(e);
            }
        }

        /**
         * Like {@link SeawallConfig#load}, for a resource of the context class loader, such as {@code seawall.yaml}. It
         * cannot be reloaded, and its {@code extends} names a file.
         */
        public SeawallConfig loadResource(String name) {
            try {
                return new SeawallConfig(this, null, ConfigFiles.resourceLayers(name));
            } catch (UnusableInput e) {
                throw new ConfigException(e);
            }
        }
    }
}
