/**
 * HTTP's rules, for an adapter of any client.
 *
 * <p>Take an {@code HttpGuard} from your user: it is the guard with its options.
 *
 * <p>For a blocking client, extend {@code BlockingRequest}, make one for each request, and call its {@code execute()}.
 * It does the retrying, times the body and translates the guard's exceptions. Your {@code send} makes one attempt, with
 * an {@code HttpExchange}:
 *
 * <ol>
 *   <li>Send it to the exchange's {@code replicaUrl} with its {@code host()}, if it has those. Put its
 *       {@code headers()} on the request, and give {@code onAbort} something that ends any wait of the client's.
 *   <li>Keep the client from retrying by itself, and call {@code wasNeverSent()} if no connection was made.
 *   <li>Call {@code received} with the response's head. Pass every read and close of the body through the
 *       {@code BlockingBody} that it returns.
 *   <li>If the response is from the client's cache, or an exception is from the application's own code, first call
 *       {@code wasDecidedByClient()}.
 * </ol>
 *
 * <p>If the request {@code needsBodyCopy()}, write its body through a {@code RecordedUpload}, and return that one's
 * {@code canBeSentAgain()} from yours.
 *
 * <p>Before guarding a request, ask {@code HttpExchange.join}. If it returns an exchange, a client further out, such as
 * Feign, is guarding this request already. Then send it once, and only tell that exchange how to abort it and whether
 * it was sent.
 *
 * <p>For a client that does not block, write a {@code CallAdapter} from the parts:
 *
 * <ol>
 *   <li>Before entering the guard, call {@code begin} on the {@code HttpGuard}, with the request's target. Give the
 *       {@code HttpCall}'s {@code traits()} and {@code route()} to your {@code CallAdapter}, and call through
 *       {@code guardFor}.
 *   <li>In each attempt, call {@code beginAttempt()}, and take its {@code replicaUrl}, {@code host()} and
 *       {@code headers()} for the request.
 *   <li>Get the verdict from its {@code judge}, or call {@code wasNeverSent()} if no connection was made.
 *   <li>For a body that is still arriving, return {@code bodyLeaseTerms()}, and give the lease to a {@code BodyTimer}.
 * </ol>
 *
 * <p>An adapter in this repository proves itself by extending {@code HttpClientSuite}, from {@code test-http-clients}.
 */
@NullMarked
package dev.seawall.spi.http;

import org.jspecify.annotations.NullMarked;
