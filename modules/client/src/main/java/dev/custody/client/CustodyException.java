package dev.custody.client;

import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;

/** A request that Custody refused or never answered, or a restore that failed. The message says which and why. */
public final class CustodyException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final String code;

    CustodyException(String code, String message) {
        this(code, message, null);
    }

    CustodyException(String code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /**
     * The server's stable error code, such as {@code JOB_RUNNING}, or one of the client's: {@code UNREACHABLE},
     * {@code UNEXPECTED_ANSWER}, {@code RESTORE_FAILED}, {@code CHECKPOINT_ABORTED} and {@code WORKER_FAILED}.
     */
    public String code() {
        return code;
    }

    /** A failure in one line. The JDK's file exceptions give only a path, so their type is part of the story. */
    static String describe(Throwable failure) {
        String message = failure.getMessage();
        return message == null || failure instanceof FileSystemException ? failure.toString() : message;
    }
}
