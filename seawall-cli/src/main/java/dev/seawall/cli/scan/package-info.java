/**
 * {@code seawall scan}: what a running service calls, and with which timeouts.
 *
 * <p>A timeout cannot be seen for OkHttp with no read timeout, since it may have a {@code callTimeout}. Accepted
 * connections and listening threads are no calls, and the JDK does not record the timeout for connecting. A recording
 * has lines but no file names, so a file is named after the outermost class.
 *
 * <p>If the scan is killed outright, the JVM stops recording by itself. It leaves the file in a {@code seawall-scan-}
 * folder among the temporary files, unless it has other recordings, whose events would be in it. If a thread of the
 * service waits for the resolver, the scan stops within about a second.
 */
@NullMarked
package dev.seawall.cli.scan;

import org.jspecify.annotations.NullMarked;
