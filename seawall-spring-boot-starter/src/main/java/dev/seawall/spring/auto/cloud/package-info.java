/** Guards Spring Cloud's Feign clients, circuit breakers and gateway, and follows its refresh. */
@NullMarked
package dev.seawall.spring.auto.cloud;

import org.jspecify.annotations.NullMarked;
