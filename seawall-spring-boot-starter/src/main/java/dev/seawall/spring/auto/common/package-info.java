/** What every part of the starter needs: the settings, the guards by name, and ways into Spring's objects. */
@NullMarked
package dev.seawall.spring.auto.common;

import org.jspecify.annotations.NullMarked;
