/** Guards DataSource beans. */
@NullMarked
package dev.seawall.spring.auto.data;

import org.jspecify.annotations.NullMarked;
