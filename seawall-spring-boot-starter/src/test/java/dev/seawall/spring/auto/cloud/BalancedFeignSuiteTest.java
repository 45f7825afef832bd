package dev.seawall.spring.auto.cloud;

import dev.seawall.feign.GuardedFeign;
import dev.seawall.spi.http.HttpGuard;
import dev.seawall.testhttp.ClientFeature;
import dev.seawall.testhttp.ClientSetup;
import dev.seawall.testhttp.HttpClientSuite;
import dev.seawall.testhttp.TestClient;
import dev.seawall.testhttp.TestResponse;
import dev.seawall.testhttp.TestTls;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URL;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLSocketFactory;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClientsProperties;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient;

/** The shared suite, through Spring Cloud's balancing client over Feign's default one, as the starter prepares it. */
@SuppressWarnings("deprecation")
class BalancedFeignSuiteTest extends HttpClientSuite {
    @Override
    protected Set<ClientFeature> features() {
        return Set.of(
                ClientFeature.RESENDS_DROPPED_GET,
                ClientFeature.CLOSES_STALLED_BODY_LATE,
                ClientFeature.SURVIVES_STALE_POST);
    }

    @Override
    protected TestClient newClient(ClientSetup setup, HttpGuard guard) throws Exception {
        Client bare = balancing(sender(setup));
        Client client = guard == null
                ? bare
                : GuardedFeign.of(guard).enrich((Client) FeignConfiguration.seawallBalancedFeignClients()
                        .postProcessBeforeInitialization(bare, "client"));
        Request.Options options = new Request.Options(1, TimeUnit.HOURS, 1, TimeUnit.HOURS, setup.followsRedirects());
        return request -> {
            Map<String, Collection<String>> headers = new HashMap<>();
            request.headers().forEach((name, value) -> headers.put(name, List.of(value)));
            byte[] body = request.body() == null ? null : request.bytes();
            if (body != null) {
                headers.put("Content-Length", List.of(Integer.toString(body.length)));
            }
            Response response = client.execute(
                    Request.create(
                            Request.HttpMethod.valueOf(request.method()),
                            request.uri().toString(),
                            headers,
                            body,
                            null,
                            new feign.RequestTemplate()),
                    options);
            return new TestResponse(
                    response.status(),
                    response.headers(),
                    response.body() == null
                            ? InputStream.nullInputStream()
                            : response.body().asInputStream(),
                    response);
        };
    }

    private static Client sender(ClientSetup setup) throws Exception {
        SSLSocketFactory tls = setup.usesTls() ? TestTls.context().getSocketFactory() : null;
        Proxy proxy = setup.proxy() == null ? Proxy.NO_PROXY : new Proxy(Proxy.Type.HTTP, setup.proxy());
        return new Client.Default(tls, null) {
            @Override
            public HttpURLConnection getConnection(URL url) throws IOException {
                HttpURLConnection connection = (HttpURLConnection) url.openConnection(proxy);
                if (setup.password() != null) {
                    connection.setAuthenticator(setup.jdkAuthenticator());
                }
                return connection;
            }
        };
    }

    /** Its balancer leaves each address as it is. */
    private static Client balancing(Client sender) {
        LoadBalancerClient balancer = ProxyFactory.getProxy(LoadBalancerClient.class, (MethodInterceptor)
                call -> call.getMethod().getName().equals("choose")
                        ? new DefaultServiceInstance("only", "pricing", "127.0.0.1", 1, false)
                        : call.getArguments()[1]);
        LoadBalancerClientFactory noLifecycles = new LoadBalancerClientFactory(new LoadBalancerClientsProperties()) {
            @Override
            public <T> Map<String, T> getInstances(String name, Class<T> type) {
                return Map.of();
            }
        };
        return new FeignBlockingLoadBalancerClient(sender, balancer, noLifecycles, List.of());
    }
}
