/** What Feign's adapter needs of OkHttp, beyond the guarded client. */
@NullMarked
package dev.seawall.okhttp.internal;

import org.jspecify.annotations.NullMarked;
