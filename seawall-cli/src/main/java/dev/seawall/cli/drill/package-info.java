/**
 * {@code seawall drill}: reads a plan, runs it, judges what it saw and reports.
 *
 * <p>The drill knows a repeat by its content, if that route's requests all differ in health. Under
 * {@code lost-response} it also pauses the load, sends one request for each page, and counts the calls. Where neither
 * can tell, it says so. It shows a request's method and path, and never its body.
 */
@NullMarked
package dev.seawall.cli.drill;

import org.jspecify.annotations.NullMarked;
