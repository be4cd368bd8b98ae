package dev.custody.client;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The messages of the checkpoint protocol. Kinds and states stay text, so that a newer server may add some. */
final class Protocol {

    private Protocol() {}

    record Signal(long seq, String type, @Nullable Checkpoint checkpoint) {}

    record Checkpoint(
            long id,
            String kind,
            String status,
            String directory,
            String location,
            @Nullable Long base,
            @Nullable Failure failure) {

        boolean isPending() {
            return status.equals("PENDING");
        }

        boolean isSavepoint() {
            return !kind.equals("CHECKPOINT");
        }

        boolean stopsJob() {
            return kind.equals("STOP_SAVEPOINT");
        }
    }

    record Failure(String reason, @Nullable String detail) {

        @Override
        public String toString() {
            return detail == null ? reason : reason + ". " + detail;
        }
    }

    record TaskEntry(String task, @Nullable JsonNode metadata) {}

    record FileEntry(
            String task,
            String path,
            String location,
            long size,
            boolean shared,
            @Nullable String checksum) {

        /** The name that the file had in its snapshot. This client stores it at {@code CHECKPOINT/TASK/NAME}. */
        String name() {
            String inCheckpoint = path.substring(path.indexOf('/') + 1);
            return inCheckpoint.startsWith(task + "/") ? inCheckpoint.substring(task.length() + 1) : inCheckpoint;
        }
    }

    record NewFile(String path, long size, boolean shared, String checksum) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Ack(
            List<NewFile> files,
            @Nullable List<String> reuse,
            @Nullable List<String> reuseAllExcept,

            @JsonInclude(JsonInclude.Include.ALWAYS) @Nullable
            Long base,

            int expectedFiles,
            @Nullable JsonNode metadata) {}

    record HoldEntry(String id, String token) {

        @Override
        public String toString() {
            return "hold " + id;
        }
    }
}
