package dev.seawall.internal.shed;

/** Something that makes the shedder refuse requests. The log names each cause once while shedding lasts. */
interface ShedCause {
    /** Says which routes are shed and why, to follow the words "started shedding requests". */
    String describe();
}
