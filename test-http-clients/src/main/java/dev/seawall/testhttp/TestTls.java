package dev.seawall.testhttp;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** A certificate for loopback, made when it is first needed, which the servers present and the clients trust. */
public final class TestTls {
    private static final String PASSWORD = "only-for-tests";
    private static KeyStore keys;

    private TestTls() {}

    public static SSLContext context() throws Exception {
        KeyManagerFactory own = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        own.init(keys(), PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(own.getKeyManagers(), new X509TrustManager[] {trust()}, null);
        return context;
    }

    public static X509TrustManager trust() throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(keys());
        return (X509TrustManager) trust.getTrustManagers()[0];
    }

    private static synchronized KeyStore keys() throws Exception {
        if (keys == null) {
            Path folder = Files.createTempDirectory("seawall-tls");
            Path file = folder.resolve("keys.p12");
            new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "keytool")
                                    .toString(),
                            "-genkeypair",
                            "-keyalg",
                            "EC",
                            "-dname",
                            "CN=localhost",
                            "-ext",
                            "san=ip:127.0.0.1,dns:pricing.localhost",
                            "-storepass",
                            PASSWORD,
                            "-keystore",
                            file.toString())
                    .start()
                    .waitFor();
            keys = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
            Files.delete(file);
            Files.delete(folder);
        }
        return keys;
    }
}
