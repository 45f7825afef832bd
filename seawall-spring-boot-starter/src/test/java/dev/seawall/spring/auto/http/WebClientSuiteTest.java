package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestResponse;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpMethod;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The shared suite, through a {@code WebClient} on each connector. */
@ParameterizedClass
@EnumSource(names = {"REACTOR", "JDK"})
class WebClientSuiteTest extends HttpClientSuite {
    @Parameter
    SpringHost host;

    @Override
    protected Set<ClientFeature> features() {
        Set<ClientFeature> features = new HashSet<>(host.features);
        features.add(ClientFeature.UNCHECKED_EXCEPTIONS);
        features.add(ClientFeature.BODY_IS_A_STREAM);
        return features;
    }

    @Override
    protected Map<String, String> exemptions() {
        Map<String, String> all = new HashMap<>(host.exemptions());
        String streamRules = "A body follows the rules for streams, and this client's reader always asks ahead";
        all.put("withNoTimeoutABodyThatNobodyReadsGivesItsPermitUpAndCanStillBeRead", streamRules);
        all.put("aStreamThatIsClosedEarlyOrNeverReadIsNotTheServersFailure", streamRules);
        if (host == SpringHost.JDK) {
            all.put("whatNoRepeatCanMendIsTriedOnceAndIsAnAnswer", "An authenticator that throws counts as a failure");
            String unknown = "The connector takes the body before it connects, so a POST is never known to be unsent";
            all.put("aPostIsRetriedIfNoConnectionWasMadeUnlessThatFollowedARedirect", unknown);
            all.put("aPostGoesOnFromADeadReplica", unknown);
        }
        return all;
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        WebClient.Builder builder = WebClient.builder()
                .clientConnector(
                        host == SpringHost.JDK
                                ? new JdkClientHttpConnector(setup.newJdkClient())
                                : new ReactorClientHttpConnector(SpringHost.reactor(setup)));
        if (guard != null) {
            builder.filters(new WebClientDecorator((uri, isByName) -> guard)::addGuard);
        }
        WebClient client = builder.build();
        return request -> {
            WebClient.RequestBodySpec spec =
                    client.method(HttpMethod.valueOf(request.method())).uri(request.uri());
            request.headers().forEach(spec::header);
            if (request.body() != null) {
                spec.bodyValue(request.bytes());
            }
            ResponseEntity<Flux<DataBuffer>> response = spec.retrieve()
                    .onRawStatus(status -> true, any -> Mono.empty())
                    .toEntityFlux(DataBuffer.class)
                    .block();
            // The stream cannot be closed before it is subscribed, which the empty start makes happen at once.
            InputStream body = DataBufferUtils.subscriberInputStream(
                    Flux.<DataBuffer>empty().concatWith(response.getBody()), 1);
            return new TestResponse(
                    response.getStatusCode().value(), RestClientSuiteTest.asMap(response.getHeaders()), body, body);
        };
    }
}
