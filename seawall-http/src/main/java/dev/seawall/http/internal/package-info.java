/** How the JDK's two clients are stopped and judged. Feign's adapter and the Spring starter use this too. */
@NullMarked
package dev.seawall.http.internal;

import org.jspecify.annotations.NullMarked;
