package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** The shared suite, through a {@code RestClient} on each request factory. */
@ParameterizedClass
@EnumSource(SpringHost.class)
class RestClientSuiteTest extends HttpClientSuite {
    @Parameter
    SpringHost host;

    @Override
    protected Set<ClientFeature> features() {
        Set<ClientFeature> features = new HashSet<>(host.features);
        features.add(ClientFeature.STREAMED_UPLOADS);
        return features;
    }

    @Override
    protected Class<? extends IOException> timeoutType() {
        // On the JDK's client it is an HttpTimeoutException until the response has come, and then the usual one.
        return host == SpringHost.JDK ? IOException.class : super.timeoutType();
    }

    @Override
    protected Map<String, String> exemptions() {
        return host.exemptions();
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        RestClient bare =
                RestClient.builder().requestFactory(host.newFactory(setup)).build();
        RestClient client = guard == null
                ? bare
                : (RestClient) new RestClientDecorator((uri, isByName) -> guard)
                        .postProcessAfterInitialization(bare, "client");
        return request -> {
            RestClient.RequestBodySpec spec =
                    client.method(HttpMethod.valueOf(request.method())).uri(request.uri());
            request.headers().forEach(spec::header);
            if (request.body() != null) {
                InputStream once = new ByteArrayInputStream(request.bytes());
                if (!request.streamed()) {
                    spec.contentLength(request.bytes().length);
                }
                spec.body((StreamingHttpOutputMessage.Body) once::transferTo);
            } else if (request.method().equals("POST")) {
                spec.contentLength(0); // The raw server reads no chunks.
            }
            try {
                return spec.exchange(
                        (sent, response) -> new TestResponse(
                                response.getStatusCode().value(),
                                asMap(response.getHeaders()),
                                response.getBody(),
                                response),
                        false);
            } catch (ResourceAccessException wrapped) {
                throw (IOException) wrapped.getCause();
            }
        };
    }

    static Map<String, List<String>> asMap(HttpHeaders headers) {
        Map<String, List<String>> map = new HashMap<>();
        headers.forEach(map::put);
        return map;
    }
}
