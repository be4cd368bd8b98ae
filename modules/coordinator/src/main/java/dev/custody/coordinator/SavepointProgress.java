package dev.custody.coordinator;

import dev.custody.registry.Checkpoint;

/** The progress of a savepoint's or a stop's operation. */
record SavepointProgress(long checkpoint, int acknowledged, int tasks) {

    static SavepointProgress of(Checkpoint savepoint) {
        return new SavepointProgress(savepoint.id(), savepoint.acknowledged(), savepoint.tasks());
    }
}
