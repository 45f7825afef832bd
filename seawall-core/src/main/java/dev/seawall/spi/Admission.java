package dev.seawall.spi;

/** A call's place in a load shedder. The first method that ends it gives the place back; later calls do nothing. */
public interface Admission {
    /** The call goes on, but has given the server's thread back. */
    void leftThread();

    /**
     * The first byte of the response has gone out, so the time that the rest takes says nothing of the service's load. The
     * call gives its place up as soon as it holds no thread.
     */
    default void responseBegan() {}

    /** Ends it: the call was answered, late or not and whatever its status, so its latency says how loaded the service is. */
    void succeeded();

    /** Ends it: the call failed for lack of time. */
    void timedOut();

    /** Ends it: the call was cancelled, so its latency says nothing. */
    void ignore();
}
