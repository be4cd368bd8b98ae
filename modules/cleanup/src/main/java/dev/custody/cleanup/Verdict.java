package dev.custody.cleanup;

public enum Verdict {
    NEEDED,
    /** Proven unneeded. Applying the plan deletes it. */
    ORPHAN,
    /** Nothing is known to need it, but that proves nothing. */
    UNPROVEN,
    /** Needed, and absent or of another size. */
    MISSING
}
