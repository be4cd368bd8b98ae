package dev.custody.client;

import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** A task of the job that wrote the checkpoint being restored. */
public final class SavedTask {

    private final Protocol.TaskEntry entry;

    SavedTask(Protocol.TaskEntry entry) {
        Names.require("task", entry.task());
        this.entry = entry;
    }

    public String name() {
        return entry.task();
    }

    /**
     * Reads what the task gave to {@link Snapshot#setMetadata}.
     *
     * @throws IllegalStateException if it gave nothing, or something of another shape
     */
    public <T> T metadata(Class<T> type) {
        JsonNode metadata = entry.metadata();
        if (metadata == null || metadata.isNull()) {
            throw new IllegalStateException("Task " + name() + " saved no metadata.");
        }
        try {
            return Http.JSON.treeToValue(metadata, type);
        } catch (JacksonException e) {
            throw new IllegalStateException(
                    "The metadata of task %s is no %s: %s"
                            .formatted(name(), type.getSimpleName(), e.getOriginalMessage()),
                    e);
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
