/** How Apache's client is stopped and kept from retrying. Feign's adapter and the Spring starter use this too. */
@NullMarked
package dev.seawall.apache.internal;

import org.jspecify.annotations.NullMarked;
