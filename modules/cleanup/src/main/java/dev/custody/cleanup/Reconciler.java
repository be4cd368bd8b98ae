package dev.custody.cleanup;

import dev.custody.storage.Root;
import java.util.Map;

/** Brings a module's records up to what a frozen root holds. It must be safe to repeat. */
public interface Reconciler {

    /** Returns what it found and did, as fields of the operation's result. When it throws, the root stays frozen. */
    Map<String, Object> reconcile(Root root);
}
