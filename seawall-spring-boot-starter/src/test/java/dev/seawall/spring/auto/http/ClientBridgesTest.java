package dev.seawall.spring.auto.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.LoggedWarnings;
import dev.seawall.testhttp.ScriptedServer;
import dev.seawall.testhttp.ServerFixture;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.client.RestTemplate;

/** Apache clients and factories that the application has changed. */
class ClientBridgesTest extends ServerFixture {
    ClientBridgesTest() {
        super(Duration.ofMinutes(2));
    }

    @Test
    void aPostIsSentOnceThoughTheFactoryRewritesItsPath() throws Exception {
        serve(ScriptedServer.Wire.HTTP_1).replies(ScriptedServer.status(503, "busy"));
        HttpGuard guard = HttpGuard.of(retrying().build());
        RestTemplate template =
                new RestTemplate(new HttpComponentsClientHttpRequestFactory(closeLater(HttpClients.createDefault())) {
                    @Override
                    public ClientHttpRequest createRequest(URI uri, HttpMethod method) throws IOException {
                        return super.createRequest(uri.resolve("/v2"), method);
                    }
                });
        new RestClientDecorator((uri, isByName) -> guard).guard(template);

        assertThatThrownBy(() -> template.postForObject(server.uri() + "pay", null, String.class))
                .hasMessageContaining("503");

        assertThat(server.seen).extracting(ScriptedServer.Seen::target).containsExactly("/v2");
    }

    @Test
    void aWrappedApacheClientStillSendsAndIsReportedOnceWithTheMend() throws Exception {
        String url = serve(ScriptedServer.Wire.HTTP_1).uri().toString();
        HttpGuard guard = HttpGuard.of(once().build());

        try (LoggedWarnings warnings = new LoggedWarnings()) {
            for (int i = 0; i < 2; i++) {
                HttpClient wrapped = (HttpClient) new ProxyFactory(closeLater(HttpClients.createDefault())).getProxy();
                RestTemplate template = new RestTemplate(new HttpComponentsClientHttpRequestFactory(wrapped));
                new RestClientDecorator((uri, isByName) -> guard).guard(template);
                assertThat(template.getForObject(url, String.class)).isEqualTo("ok");
            }
            assertThat(warnings.messages)
                    .singleElement()
                    .asString()
                    .contains("Seawall cannot look into", "GuardedApache.installChoosing");
        }
    }
}
