package dev.custody.example;

/** Something that the user can mend. The message says how, and is shown without a stack trace. */
final class Refusal extends RuntimeException {

    private static final long serialVersionUID = 1L;

    Refusal(String message) {
        super(message);
    }
}
