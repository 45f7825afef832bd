/**
 * What an adapter needs, to guard a client or a server that Seawall has no module for.
 *
 * <p>For a source that emits many items, such as a {@code Flux}, extend two classes.
 *
 * <ol>
 *   <li>A {@code StreamAttempt} is one subscription. Start the source in {@code open}, and stop it in {@code stop}.
 *       Pass its items to {@code emit}, and call {@code end} on every path, since that gives the permit back. A source
 *       that emits at once is best started in {@code onGuardListening}.
 *   <li>A {@code StreamCall} is the reader's side. It makes the attempts, and gets the chosen one's items in
 *       {@code onItem} and the end in {@code onEnd}.
 *   <li>Start it with {@code call.follow(guard.callAsync(operation, call.work()))}, and {@code cancel()} it when the
 *       reader has gone.
 * </ol>
 */
@NullMarked
package dev.seawall.spi;

import org.jspecify.annotations.NullMarked;
