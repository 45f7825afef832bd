/**
 * Guards the requests of RestClient, RestTemplate and WebClient.
 *
 * <p>A request of {@code RestClient} goes this way to its socket:
 *
 * <ol>
 *   <li>At start-up, {@code RestClientDecorator} has put a {@code GuardedRequestFactory} around the client's own
 *       request factory.
 *   <li>Your interceptors run once. That factory then makes a {@code GuardedRequest}, which collects the headers and
 *       the body.
 *   <li>{@code HttpDependencies} matches the URL to a dependency and returns its {@code HttpGuard}. A request that
 *       matches none is sent as it is.
 *   <li>{@code BlockingRequest} asks {@code HttpCall} whether the request is safe to repeat, and enters the
 *       {@code Guard}.
 *   <li>Each attempt gets an {@code HttpExchange}. {@code GuardedRequest} chooses its address in {@code nextAddress},
 *       and copies the request for the real factory, with the deadline in a header. {@code RecordedUpload} keeps a body
 *       that can be written only once.
 *   <li>{@code ClientBridges} hands the request to its library's bridge: {@code GuardHandlers} in
 *       {@code seawall-apache}, or {@code StoppableConnection} or {@code InterruptibleWait} in {@code seawall-http}.
 *       The bridge tells the exchange how to abort the request, and keeps the library from retrying where it can.
 *   <li>The library writes to the socket. If time runs out, the guard aborts the exchange, which closes the connection.
 *   <li>{@code ResponseRules} judges the response's head, and the guard may go back to step 5. The caller gets a
 *       {@code StoppableResponse}, whose {@code BlockingBody} keeps the permit and the deadline until the body ends.
 * </ol>
 */
@NullMarked
package dev.seawall.spring.auto.http;

import org.jspecify.annotations.NullMarked;
