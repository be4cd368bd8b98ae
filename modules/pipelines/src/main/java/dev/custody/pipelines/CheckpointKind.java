package dev.custody.pipelines;

import java.util.Locale;

public enum CheckpointKind {
    CHECKPOINT,
    SAVEPOINT,
    STOP_SAVEPOINT;

    public boolean isSavepoint() {
        return this != CHECKPOINT;
    }

    public String noun() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
