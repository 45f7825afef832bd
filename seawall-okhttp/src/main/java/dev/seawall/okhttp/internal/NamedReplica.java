package dev.seawall.okhttp.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import okhttp3.Dns;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;

/** Sends a request to one IP address under its server's name, which TLS, certificate pins and cookies then go by. */
public final class NamedReplica {
    /** Older versions of OkHttp cannot change the lookup for one request. */
    public static final boolean KEEPS_NAME_IN_TLS = Arrays.stream(Interceptor.Chain.class.getMethods())
            .anyMatch(method -> method.getName().equals("withDns"));

    private NamedReplica() {}

    /** OkHttp pools connections by their lookup too, so equal ones share them and each replica has its own. */
    private record OneAddress(String name, String address, Dns others) implements Dns {
        @Override
        public List<InetAddress> lookup(String host) throws UnknownHostException {
            return host.equals(name) ? List.of(InetAddress.getByName(address)) : others.lookup(host);
        }
    }

    /** Returns the URL that OkHttp will send to, for one that has the replica's IP address. */
    public static HttpUrl urlFor(HttpUrl atAddress, String host) {
        return KEEPS_NAME_IN_TLS
                ? atAddress
                        .newBuilder()
                        .host(HttpUrl.get("http://" + host).host())
                        .build()
                : atAddress;
    }

    public static Response proceed(Interceptor.Chain chain, Request atAddress, HttpUrl named) throws IOException {
        return KEEPS_NAME_IN_TLS
                ? chain.withDns(new OneAddress(named.host(), atAddress.url().host(), chain.getDns()))
                        .proceed(atAddress.newBuilder().url(named).build())
                : chain.proceed(atAddress);
    }
}
