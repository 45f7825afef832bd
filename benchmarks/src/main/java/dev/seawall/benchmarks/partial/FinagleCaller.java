package dev.seawall.benchmarks.partial;

import com.twitter.finagle.Address;
import com.twitter.finagle.Addresses;
import com.twitter.finagle.ClientConnection;
import com.twitter.finagle.NoBrokersAvailableException;
import com.twitter.finagle.Service;
import com.twitter.finagle.ServiceFactory;
import com.twitter.finagle.StackParams;
import com.twitter.finagle.Status;
import com.twitter.finagle.loadbalancer.Balancers;
import com.twitter.finagle.loadbalancer.EndpointFactory;
import com.twitter.finagle.util.Rngs;
import com.twitter.util.Activities;
import com.twitter.util.Duration;
import com.twitter.util.Future;
import com.twitter.util.Promise;
import com.twitter.util.Time;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import scala.collection.immutable.IndexedSeq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** Finagle's peak EWMA balancer, with its decay of 10 s, over the JDK's client. Finagle's own needs an older Netty than the other peers do. */
final class FinagleCaller implements Caller {
    private final Service<Call, Integer> balanced;

    FinagleCaller(List<URI> replicas) {
        HttpClient client = Caller.newClient();
        IndexedSeq<EndpointFactory<Call, Integer>> endpoints = CollectionConverters.asScala(replicas.stream()
                        .<EndpointFactory<Call, Integer>>map(uri -> new Endpoint(client, uri))
                        .toList())
                .toIndexedSeq();
        balanced = Balancers.p2cPeakEwma(Duration.fromSeconds(10), Rngs.threadLocal())
                .newBalancer(
                        Activities.newValueActivity(endpoints),
                        new NoBrokersAvailableException("pricing"),
                        StackParams.empty())
                .toService();
    }

    @Override
    public CompletableFuture<Integer> send(Call call) {
        return balanced.apply(call).toCompletableFuture();
    }

    private static final class Endpoint extends ServiceFactory<Call, Integer>
            implements EndpointFactory<Call, Integer> {
        private final HttpClient client;
        private final URI uri;

        Endpoint(HttpClient client, URI uri) {
            this.client = client;
            this.uri = uri;
        }

        @Override
        public Future<Service<Call, Integer>> apply(ClientConnection connection) {
            return Future.value(new Service<>() {
                @Override
                @SuppressWarnings("FutureReturnValueIgnored")
                public Future<Integer> apply(Call call) {
                    Promise<Integer> answer = new Promise<>();
                    Caller.send(client, call.to(uri).timeout(TIMEOUT))
                            .whenComplete((status, failure) -> answer.setValue(failure == null ? status : 0));
                    return answer;
                }
            });
        }

        @Override
        public Address address() {
            return Addresses.newInetAddress(new InetSocketAddress(uri.getHost(), uri.getPort()));
        }

        @Override
        public void remake() {}

        @Override
        public Status status() {
            return Status.Open$.MODULE$;
        }

        @Override
        public Future<BoxedUnit> close(Time deadline) {
            return Future.Done();
        }
    }
}
