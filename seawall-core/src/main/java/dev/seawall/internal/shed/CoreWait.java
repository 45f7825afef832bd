package dev.seawall.internal.shed;

/**
 * How long work that is ready to run waits for a core. Much of that wait comes before a request reaches the shedder, so
 * no latency shows it.
 *
 * @param lasting whether it has lasted, and so is not one pause of the JVM or one burst of small tasks
 */
record CoreWait(long nanos, boolean lasting) {
    static final CoreWait NONE = new CoreWait(0, false);
}
