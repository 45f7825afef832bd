package dev.seawall.spring.auto.http;

import dev.seawall.spi.http.HttpGuard;
import java.io.IOException;
import java.net.URI;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Finds the guard of a request, as {@link HttpDependencies#guardFor(URI, boolean)} describes. */
interface GuardChooser {
    @Nullable
    HttpGuard guardFor(URI uri, boolean isByName) throws IOException;

    /** For a library's own client, whose other requests are neither reported nor refused. */
    static GuardChooser declaredUrlsOnly(BeanFactory beans) {
        Supplier<HttpDependencies> dependencies = SingletonSupplier.of(() -> beans.getBean(HttpDependencies.class));
        return (uri, isByName) -> dependencies.get().guardOfDeclaredUrl(uri);
    }

    /** The bean is looked up at the first request, since clients are decorated before it exists. */
    static GuardChooser from(BeanFactory beans) {
        Supplier<HttpDependencies> dependencies = SingletonSupplier.of(() -> beans.getBean(HttpDependencies.class));
        return (uri, isByName) -> dependencies.get().guardFor(uri, isByName);
    }
}
