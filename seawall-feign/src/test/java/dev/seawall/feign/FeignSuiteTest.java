package dev.seawall.feign;

import static java.time.Duration.ofMinutes;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestRequest;
import dev.seawall.testhttp.TestResponse;
import feign.Feign;
import feign.Request;
import feign.RequestLine;
import feign.Response;
import feign.Retryer;
import feign.Target;
import java.io.InputStream;
import java.util.Set;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The shared suite, through a whole Feign client with its default retryer, over each of Feign's clients. */
@ParameterizedClass
@EnumSource(FeignHost.class)
class FeignSuiteTest extends HttpClientSuite {
    @Parameter
    FeignHost host;

    interface AnyRequest {
        @RequestLine("POST")
        Response send(TestRequest request);
    }

    @Override
    protected Set<ClientFeature> features() {
        return host.features;
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        Feign.Builder builder = Feign.builder()
                .client(host.newClient(setup))
                .options(new Request.Options(ofMinutes(60), ofMinutes(60), setup.followsRedirects()))
                .encoder((body, type, template) -> {
                    TestRequest request = (TestRequest) body;
                    template.method(Request.HttpMethod.valueOf(request.method()))
                            .target(request.uri().toString());
                    request.headers().forEach(template::header);
                    if (request.body() != null) {
                        template.body(request.bytes(), null);
                    }
                });
        if (guard == null) {
            builder.retryer(Retryer.NEVER_RETRY); // the comparison is with one attempt
        } else {
            builder.addCapability(GuardedFeign.of(guard));
        }
        AnyRequest api = builder.target(Target.EmptyTarget.create(AnyRequest.class));
        return request -> {
            Response response = api.send(request);
            InputStream body = response.body() == null
                    ? InputStream.nullInputStream()
                    : response.body().asInputStream();
            return new TestResponse(response.status(), response.headers(), body, response);
        };
    }
}
