import org.jspecify.annotations.NullMarked;

/** Manual time and injected faults for tests. */
@NullMarked
module dev.seawall.test {
    requires static com.google.errorprone.annotations;
    requires transitive dev.seawall;

    exports dev.seawall.test;
}
