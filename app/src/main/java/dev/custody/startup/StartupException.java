package dev.custody.startup;

/** A reason not to start that the operator can mend. Its message is all that they are shown. */
final class StartupException extends RuntimeException {

    StartupException(String message) {
        super(message);
    }
}
