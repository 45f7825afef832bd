package dev.seawall.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import dev.seawall.test.FaultProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** An identity provider on loopback, behind a proxy that can hang. */
final class Issuer implements AutoCloseable {
    final FaultProxy network;
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final RSAKey key =
            new RSAKeyGenerator(2048).keyID("key").algorithm(JWSAlgorithm.RS256).generate();

    Issuer() throws IOException, JOSEException {
        network = FaultProxy.to(server.getAddress().getPort());
        answer(
                "/.well-known/openid-configuration",
                "{\"issuer\": \"%s\", \"jwks_uri\": \"%<s/keys\"}".formatted(url()));
        answer("/keys", new JWKSet(key).toString());
        answer("/token", "{\"access_token\": \"granted\", \"token_type\": \"Bearer\"}");
        server.start();
    }

    private void answer(String path, String json) {
        server.createContext(path, exchange -> {
            try (exchange) {
                exchange.getResponseHeaders().add("Content-Type", "application/json");
                exchange.sendResponseHeaders(200, json.length());
                exchange.getResponseBody().write(json.getBytes(UTF_8));
            }
        });
    }

    String url() {
        return "http://127.0.0.1:" + network.port();
    }

    String token() throws JOSEException {
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.RS256).keyID("key").build(),
                new JWTClaimsSet.Builder().issuer(url()).subject("buyer").build());
        token.sign(new RSASSASigner(key));
        return token.serialize();
    }

    @Override
    public void close() {
        network.close();
        server.stop(0);
    }
}
