package dev.seawall.config.internal.access;

import static java.util.Objects.requireNonNull;

import dev.seawall.Guard;
import dev.seawall.config.SeawallConfig;
import dev.seawall.config.internal.LiveGuards;
import dev.seawall.config.internal.model.Service;
import dev.seawall.config.internal.tree.Node;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The Spring starter's way into a {@code SeawallConfig}, which would otherwise need public methods for it. That class
 * installs it when it is loaded.
 */
public abstract class ConfigAccess {
    private static volatile @Nullable ConfigAccess installed;

    protected ConfigAccess() {}

    public static void install(ConfigAccess access) {
        installed = access;
    }

    /** Call it once there is a configuration, or a builder for one. */
    public static ConfigAccess get() {
        return requireNonNull(installed);
    }

    /** Returns the configuration that a {@code SeawallConfig.Builder} makes of these layers, with one more step for every guard. */
    public abstract SeawallConfig load(
            SeawallConfig.Builder builder,
            List<Node.Block> layers,
            Consumer<Guard.Builder> forEveryGuard,
            @Nullable String applicationName);

    /** Applies other layers as a reload does, or throws a {@code ConfigException} and changes nothing. */
    public abstract void update(SeawallConfig config, List<Node.Block> layers);

    public abstract LiveGuards guardsOf(SeawallConfig config);

    /** Returns the settings that a {@code SeawallConfig} has in force. */
    public Service serviceOf(SeawallConfig config) {
        return guardsOf(config).service();
    }
}
