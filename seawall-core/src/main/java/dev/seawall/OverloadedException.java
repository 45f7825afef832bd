package dev.seawall;

/** The call never started, because a load shedder had no room for its priority: this service's, or the dependency's. */
public final class OverloadedException extends CallRejectedException {
    private static final long serialVersionUID = 1L;

    /** Makes a refusal by the named load shedder. */
    public OverloadedException(String guardName) {
        super(guardName, "refused the call: the service is overloaded");
    }

    /** Makes a refusal by the named guard, which holds calls back because their server is shedding that route. */
    public OverloadedException(String guardName, String route) {
        super(guardName, "held the call back: its server is overloaded, and sheds '" + route + "'");
    }
}
