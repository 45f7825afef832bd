package dev.seawall.internal.route;

import dev.seawall.TimeSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Guesses a request's route from its path, so that ids make no new routes, in bounded memory whatever paths arrive. A
 * segment is an id if it looks like one, or if its place in the path has had many names and this one is not asked for often.
 */
final class RouteGuesser {
    private static final String ID = "*";
    private static final int DEEPEST = 6;
    private static final int LONGEST_NAME = 40;
    /** One position in the path takes this many names as they come, and more only if they are asked for again and again. */
    private static final int NAMES_ON_SIGHT = 16;

    private static final int MOST_NAMES = 64;
    private static final int SIGHTINGS_FOR_A_NAME = 3;
    private static final int MOST_NODES = 4096;
    private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final Pattern NAME = Pattern.compile("[A-Za-z_.-]+|[A-Za-z_-]+[0-9]{1,2}(?:[A-Za-z_.-]*)");
    private static final Set<String> METHODS = Set.of("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");

    private final TimeSource time;
    private final Map<String, Node> roots = new HashMap<>();
    /** The hashes of names that have no node yet. A slot holds one at a time, so a flood of new names takes no memory. */
    private final int[] candidates = new int[4096];

    private final int[] sightings = new int[candidates.length];
    private int nodes;
    private long nextSweep;

    private static final class Node {
        final String route;
        final Map<String, Node> children = new HashMap<>();
        long lastUsed;

        Node(String route) {
            this.route = route;
        }
    }

    RouteGuesser(TimeSource time) {
        this.time = time;
    }

    String guess(String method, String[] path) {
        return walk(METHODS.contains(method) ? method : "GET", path);
    }

    private synchronized String walk(String method, String[] path) {
        long now = time.nanoTime();
        if (now >= nextSweep) {
            nextSweep = now + IDLE_NANOS;
            nodes = roots.values().stream().mapToInt(root -> sweep(root, now)).sum();
        }
        Node node = roots.computeIfAbsent(method, first -> new Node(method + " /"));
        for (int i = 0; i < Math.min(DEEPEST, path.length); i++) {
            String name = path[i];
            Node child = node.children.get(name);
            if (child == null) {
                child = add(node, deservesANode(node, name) ? name : ID);
            }
            if (child == null) {
                break;
            }
            child.lastUsed = now;
            node = child;
        }
        return node.route;
    }

    private boolean deservesANode(Node parent, String name) {
        if (name.length() > LONGEST_NAME || !NAME.matcher(name).matches()) {
            return false;
        }
        // Names seen only once may take half of the nodes. The rest is kept for names that are asked for often.
        if (parent.children.size() < NAMES_ON_SIGHT && nodes < MOST_NODES / 2) {
            return true;
        }
        int hash = 31 * parent.route.hashCode() + name.hashCode();
        int slot = Math.floorMod((hash * 0x9E3779B9) >> 12, candidates.length);
        sightings[slot] = candidates[slot] == hash ? Math.min(SIGHTINGS_FOR_A_NAME, sightings[slot] + 1) : 1;
        candidates[slot] = hash;
        return sightings[slot] == SIGHTINGS_FOR_A_NAME && parent.children.size() < MOST_NAMES;
    }

    private @Nullable Node add(Node parent, String name) {
        Node child = parent.children.get(name);
        // The first segment says the most, and has few enough nodes to need no other bound.
        if (child == null && (nodes < MOST_NODES || roots.containsValue(parent))) {
            child = new Node(parent.route + (parent.route.endsWith("/") ? "" : "/") + name);
            parent.children.put(name, child);
            nodes++;
        }
        return child;
    }

    /** Drops the idle nodes below this one, and returns how many are left. */
    private static int sweep(Node node, long now) {
        node.children.values().removeIf(child -> now - child.lastUsed > IDLE_NANOS);
        return node.children.values().stream()
                .mapToInt(child -> 1 + sweep(child, now))
                .sum();
    }
}
