package dev.custody.platform;

/** On whose behalf this thread works: a token's name, a schedule, or Custody itself. */
public final class Caller {

    private static final ThreadLocal<String> CURRENT = ThreadLocal.withInitial(() -> "custody");

    private Caller() {}

    public static String current() {
        return CURRENT.get();
    }

    /** Works as that caller until the scope is closed. */
    public static Scope actAs(String caller) {
        String previous = CURRENT.get();
        CURRENT.set(caller);
        return () -> CURRENT.set(previous);
    }

    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }
}
