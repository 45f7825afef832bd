/**
 * The Java agent. It has no API: start the JVM with {@code -javaagent:seawall-agent.jar}.
 *
 * <p>Inside an attempt, a name that is not in the JDK's cache is looked up on one of Seawall's threads. If 256
 * different names hang at once, further lookups run on the caller's thread, where they cannot be left.
 */
@NullMarked
package dev.seawall.agent;

import org.jspecify.annotations.NullMarked;
