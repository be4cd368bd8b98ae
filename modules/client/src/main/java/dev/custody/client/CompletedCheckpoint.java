package dev.custody.client;

/** A checkpoint or savepoint that can be restored, and what one worker's share of it cost. */
public final class CompletedCheckpoint {

    private final Protocol.Checkpoint checkpoint;
    private final int uploadedFiles;
    private final long uploadedBytes;
    private final int reusedFiles;

    CompletedCheckpoint(Protocol.Checkpoint checkpoint, int uploadedFiles, long uploadedBytes, int reusedFiles) {
        this.checkpoint = checkpoint;
        this.uploadedFiles = uploadedFiles;
        this.uploadedBytes = uploadedBytes;
        this.reusedFiles = reusedFiles;
    }

    public long id() {
        return checkpoint.id();
    }

    public boolean isSavepoint() {
        return checkpoint.isSavepoint();
    }

    public String location() {
        return checkpoint.location();
    }

    public int uploadedFiles() {
        return uploadedFiles;
    }

    public long uploadedBytes() {
        return uploadedBytes;
    }

    /** The shared files that its base already had. */
    public int reusedFiles() {
        return reusedFiles;
    }
}
