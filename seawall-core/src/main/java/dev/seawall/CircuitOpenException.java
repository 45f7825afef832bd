package dev.seawall;

/** The call never started, because the circuit breaker is open. */
public final class CircuitOpenException extends CallRejectedException {
    private static final long serialVersionUID = 1L;

    /** Makes a refusal by the named guard. */
    public CircuitOpenException(String guardName) {
        super(guardName, "refused the call: its circuit breaker is open");
    }

    /** Makes a refusal of one route, while the rest of the dependency works. */
    public CircuitOpenException(String guardName, String route) {
        super(guardName, "refused the call: its circuit breaker is open for '" + route + "'");
    }
}
