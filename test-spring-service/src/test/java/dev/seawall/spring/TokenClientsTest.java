package dev.seawall.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.seawall.CallTimeoutException;
import dev.seawall.test.Fault;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.security.oauth2.client.AuthorizedClientServiceOAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.InMemoryOAuth2AuthorizedClientService;
import org.springframework.security.oauth2.client.OAuth2AuthorizeRequest;
import org.springframework.security.oauth2.client.OAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.InMemoryClientRegistrationRepository;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;

/** Spring Security's beans as an application makes them itself, with no agent. */
class TokenClientsTest {
    static class Security {
        @Bean
        OAuth2AuthorizedClientManager tokens(@Value("${seawall.dependencies.issuer.url}") String issuer) {
            var clients = new InMemoryClientRegistrationRepository(ClientRegistration.withRegistrationId("store")
                    .clientId("store")
                    .clientSecret("secret")
                    .authorizationGrantType(AuthorizationGrantType.CLIENT_CREDENTIALS)
                    .tokenUri(issuer + "/token")
                    .build());
            return new AuthorizedClientServiceOAuth2AuthorizedClientManager(
                    clients, new InMemoryOAuth2AuthorizedClientService(clients));
        }

        @Bean
        JwtDecoder decoder(@Value("${seawall.dependencies.issuer.url}") String issuer) {
            return NimbusJwtDecoder.withJwkSetUri(issuer + "/keys").build();
        }
    }

    @Test
    void aDeclaredUrlCoversTokensAndKeys() throws Exception {
        try (Issuer issuer = new Issuer();
                var app = Apps.start(
                        Security.class,
                        "seawall.dependencies.issuer.url=" + issuer.url(),
                        "seawall.dependencies.issuer.timeout=400ms")) {
            var request = OAuth2AuthorizeRequest.withClientRegistrationId("store")
                    .principal("job")
                    .build();
            var tokens = app.getBean(OAuth2AuthorizedClientManager.class);
            var decoder = app.getBean(JwtDecoder.class);
            String token = issuer.token();
            issuer.network.inject(Fault.blackHole());
            assertThatThrownBy(() -> tokens.authorize(request))
                    .hasStackTraceContaining(CallTimeoutException.class.getName());
            assertThatThrownBy(() -> decoder.decode(token))
                    .hasStackTraceContaining(CallTimeoutException.class.getName());

            issuer.network.heal();
            org.awaitility.Awaitility.await().ignoreExceptions().untilAsserted(() -> {
                assertThat(tokens.authorize(request).getAccessToken().getTokenValue())
                        .isEqualTo("granted");
                assertThat(decoder.decode(token).getSubject()).isEqualTo("buyer");
            });
        }
    }
}
