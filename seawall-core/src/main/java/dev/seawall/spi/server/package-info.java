/**
 * The rules of admitting a request at a server, with no tie to any framework. Start at {@link dev.seawall.spi.server.AdmissionRules}.
 *
 * <ol>
 *   <li>Build one {@code AdmissionRules} from your user's settings. For each request call {@code beginHttp}, or
 *       {@code beginRpc} for a named method. Null means that it is exempt.
 *   <li>Call {@code admit} on the {@code IncomingRequest}, or {@code admitAsync} on an event loop. If that fails,
 *       answer with {@code Refusal.ofAdmission}, and with the request's method in {@code Seawall-Refused-Method}.
 *   <li>Attach its {@code context()} while the handler runs, and call {@code leftThread()} if it goes on without the
 *       server's thread. Pass what the handler throws to {@code onThrown}, and send the {@code Refusal} if one comes
 *       back. If {@code forbidsRetry} is true for the status, send {@code Seawall-Retry: no}. Before the first byte of
 *       a successful response, call {@code responseBegan()}, and in HTTP also {@code endDeadline()}. If the handler
 *       blocks, hold {@code watchThread()} open meanwhile, and call {@code beforeOutput()} before writing, so that the
 *       agent can end waits that no guard covers.
 *   <li>Call {@code releasePlace} with the status when the response is complete, and {@code finish()} on every path.
 * </ol>
 *
 * <p>If requests queue for the server's threads, give its executor to {@code LoadShedder.watchQueueOf}. To stop an
 * RPC's calls when its client has gone, {@code cancel()} its {@code scope()}. A server that fits neither shape can use
 * {@code LoadShedder.admit} directly. An adapter in this repository proves itself by extending {@code AdmissionSuite},
 * from {@code test-http-clients}.
 */
@NullMarked
package dev.seawall.spi.server;

import org.jspecify.annotations.NullMarked;
