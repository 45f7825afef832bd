/** Guards the requests of RestClient, RestTemplate and WebClient. */
@NullMarked
package dev.seawall.spring.auto.http;

import org.jspecify.annotations.NullMarked;
