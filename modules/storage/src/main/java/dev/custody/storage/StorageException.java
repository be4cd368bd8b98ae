package dev.custody.storage;

import org.jspecify.annotations.Nullable;

/** A store failed. The message names the location and the cause, and never holds a credential. */
public final class StorageException extends RuntimeException {

    public enum Kind {
        NOT_FOUND,
        /** The store asks for fewer requests. */
        THROTTLED,
        /** The store does not implement what was asked, such as a conditional write. */
        UNSUPPORTED,
        /** Anything else. A write that failed this way may still have happened. */
        FAILED
    }

    private final Kind kind;

    public StorageException(Kind kind, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
