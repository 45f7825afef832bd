package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestTemplate;

/** The shared suite, through a {@code RestTemplate} with an interceptor, on each request factory. */
@ParameterizedClass
@EnumSource(SpringHost.class)
@Tag("long") // It differs from RestClientSuiteTest only in how the body reaches the factory.
class RestTemplateSuiteTest extends HttpClientSuite {
    @Parameter
    SpringHost host;

    @Override
    protected Set<ClientFeature> features() {
        return host.features;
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
        RestTemplate template = new RestTemplate(host.newFactory(setup));
        // A template closes its response before it returns, so the interceptor keeps the real one from it.
        template.getInterceptors().add((request, body, next) -> {
            ((Kept) request.getAttributes().get("kept")).response = next.execute(request, body);
            return new MockClientHttpResponse();
        });
        if (guard != null) {
            new RestClientDecorator((uri, isByName) -> guard).guard(template);
        }
        return request -> {
            Kept kept = new Kept();
            try {
                template.execute(
                        request.uri(),
                        HttpMethod.valueOf(request.method()),
                        sent -> {
                            sent.getAttributes().put("kept", kept);
                            request.headers().forEach(sent.getHeaders()::add);
                            if (request.body() != null) {
                                sent.getBody().write(request.bytes());
                            }
                        },
                        null);
            } catch (ResourceAccessException wrapped) {
                throw (IOException) wrapped.getCause();
            }
            ClientHttpResponse response = kept.response;
            return new TestResponse(
                    response.getStatusCode().value(),
                    RestClientSuiteTest.asMap(response.getHeaders()),
                    response.getBody(),
                    response);
        };
    }

    private static final class Kept {
        ClientHttpResponse response;
    }
}
