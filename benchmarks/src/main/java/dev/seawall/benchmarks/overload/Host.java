package dev.seawall.benchmarks.overload;

/** Something that can serve a {@link Traffic}'s pages on loopback. */
interface Host {
    String name();

    Container.Running serve(Traffic traffic, Defence defence) throws Exception;
}
