package dev.seawall.config;

import dev.seawall.config.internal.check.RuleViolation;

/** Something that a check found in the settings. */
public final class Finding {
    private final RuleViolation violation;

    Finding(RuleViolation violation) {
        this.violation = violation;
    }

    /** Returns the rule's name, such as {@code no-timeout}. */
    public String rule() {
        return violation.rule().id();
    }

    /** Returns true for an error, and false for a warning. */
    public boolean isError() {
        return violation.rule().isError();
    }

    /** Returns the file in which the setting was written. */
    public String file() {
        return violation.where().file();
    }

    /** Returns the setting's line, counted from 1. */
    public int line() {
        return violation.where().line();
    }

    /** Returns the arithmetic and the mend, in words that may change between releases. */
    public String message() {
        return violation.message();
    }

    @Override
    public String toString() {
        return violation.toString();
    }
}
