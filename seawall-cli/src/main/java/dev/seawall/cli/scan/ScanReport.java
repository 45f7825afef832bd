package dev.seawall.cli.scan;

import dev.seawall.cli.scan.SocketUse.Guarding;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a scan found, in the shape of its JSON. Null stands for what cannot be seen, and a timeout of 0 for none. */
record ScanReport(List<Found> dependencies, List<String> notes, boolean spring) {
    /** From the most urgent to the least. */
    enum Severity {
        @com.google.gson.annotations.SerializedName("error")
        ERROR,
        @com.google.gson.annotations.SerializedName("warning")
        WARNING,
        @com.google.gson.annotations.SerializedName("ok")
        OK
    }

    record Call(
            List<String> callers,
            @Nullable Long timeoutMs,
            @Nullable Boolean guarded,
            boolean adapter) {
        Severity severity() {
            if (adapter || (timeoutMs != null && timeoutMs > 0)) {
                return Severity.OK;
            }
            return timeoutMs == null || Boolean.TRUE.equals(guarded) ? Severity.WARNING : Severity.ERROR;
        }
    }

    record Reads(long count, double p50Ms, double p99Ms, double maxMs) {}

    record Found(
            String host,
            int port,
            String address,
            @Nullable String client,
            @Nullable String url,
            @Nullable Long timeoutMs,
            @Nullable Boolean guarded,
            Severity severity,
            @Nullable Reads reads,
            List<String> callers,
            List<Call> calls) {
        String hostAndPort() {
            return hostAndPort(host, port);
        }

        static String hostAndPort(String host, int port) {
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
        }
    }

    static ScanReport of(
            Collection<Peer> peers, OpenSockets sockets, Collection<String> readersNotes, boolean isSpring) {
        List<Peer> inUse = peers.stream().filter(peer -> !peer.sites.isEmpty()).toList();
        List<String> notes = new ArrayList<>(readersNotes);
        long unclear = inUse.stream()
                .filter(peer -> peer.isOutbound(sockets).isEmpty())
                .count();
        if (unclear > 0) {
            notes.add("For " + unclear
                    + " addresses, it cannot be seen which end began the connection, so they are left out.");
        }
        Map<String, List<Peer>> byName = new TreeMap<>(); // one name may have many addresses
        inUse.stream()
                .filter(peer -> peer.isOutbound(sockets).orElse(false))
                .forEach(peer -> byName.computeIfAbsent(hostOf(peer) + " " + peer.port, name -> new ArrayList<>())
                        .add(peer));
        return new ScanReport(
                byName.values().stream()
                        .map(ScanReport::found)
                        .sorted(Comparator.comparing((Found found) -> !Objects.equals(found.timeoutMs(), 0L))
                                .thenComparing(Found::severity))
                        .toList(),
                notes,
                isSpring);
    }

    /** A recording may be a stranger's, and its names go into a terminal and into files. */
    private static String hostOf(Peer peer) {
        return plain(peer.host.isEmpty() ? peer.address : peer.host);
    }

    private static String plain(String host) {
        return host.substring(0, Math.min(host.length(), 253)).replaceAll("[^\\w.:-]", "_");
    }

    private static Found found(List<Peer> peers) {
        Peer first = peers.get(0);
        List<Call> calls = callsOf(peers);
        Long timeout = null;
        for (Call call : calls) {
            timeout = Peer.longer(timeout, call.timeoutMs());
        }
        org.HdrHistogram.Histogram micros = new org.HdrHistogram.PackedHistogram(2);
        peers.forEach(peer -> micros.add(peer.readMicros));
        ClientLibrary library = first.library;
        String scheme = first.isEncrypted || first.port == 443 ? "https://" : "http://";
        List<Boolean> guarded = calls.stream().map(Call::guarded).toList();
        return new Found(
                hostOf(first),
                first.port,
                plain(first.address),
                library == null ? null : library.name(),
                library != null && library.speaksHttp() ? scheme + Found.hostAndPort(hostOf(first), first.port) : null,
                timeout,
                guarded.contains(false) ? Boolean.FALSE : guarded.contains(null) ? null : Boolean.TRUE,
                calls.get(0).severity(),
                micros.getTotalCount() == 0
                        ? null
                        : new Reads(
                                micros.getTotalCount(),
                                micros.getValueAtPercentile(50) / 1e3,
                                micros.getValueAtPercentile(99) / 1e3,
                                micros.getMaxValue() / 1e3),
                calls.stream()
                        .flatMap(call -> call.callers().stream())
                        .distinct()
                        .toList(),
                calls);
    }

    /** The most urgent come first. */
    private static List<Call> callsOf(List<Peer> peers) {
        List<Peer.Site> sites =
                peers.stream().flatMap(peer -> peer.sites.values().stream()).toList();
        // A pool's own thread has other timeouts than the application's calls, and a write does not wait for the
        // answer.
        sites = preferring(sites, site -> !site.callers.isEmpty());
        sites = preferring(sites, site -> site.timeoutMillis != null);
        return sites.stream()
                .map(site -> new Call(
                        site.callers,
                        site.timeoutMillis,
                        site.guarding == Guarding.UNSEEN ? null : site.guarding != Guarding.NONE,
                        site.guarding == Guarding.ADAPTER))
                .distinct()
                .sorted(Comparator.comparing(Call::severity)
                        .thenComparing(call -> call.callers().toString()))
                .toList();
    }

    private static List<Peer.Site> preferring(List<Peer.Site> sites, Predicate<Peer.Site> better) {
        return sites.stream().anyMatch(better) ? sites.stream().filter(better).toList() : sites;
    }
}
