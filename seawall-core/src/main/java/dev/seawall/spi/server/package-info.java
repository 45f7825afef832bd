/** The rules of admitting a request at a server, with no tie to any framework. Start at {@link dev.seawall.spi.server.AdmissionRules}. */
@NullMarked
package dev.seawall.spi.server;

import org.jspecify.annotations.NullMarked;
