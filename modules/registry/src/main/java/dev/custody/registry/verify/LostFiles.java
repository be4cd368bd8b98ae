package dev.custody.registry.verify;

import dev.custody.operations.audit.AuditLog;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.database.Transactions;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.ack.AckStore;
import dev.custody.registry.checkpoint.CheckpointStore;
import dev.custody.registry.file.FileIds;
import dev.custody.registry.file.FileStore;
import dev.custody.storage.Location;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Remembers which files storage has lost, and so which checkpoints are broken. Putting a file back mends its
 * checkpoints.
 */
@Service
public class LostFiles {

    private static final Logger log = LoggerFactory.getLogger(LostFiles.class);

    private final FileStore files;
    private final AckStore ackStore;
    private final Checkpoints checkpoints;
    private final Pipelines pipelines;
    private final AuditLog audit;
    private final TransactionTemplate apart;
    private final CheckpointStore store;

    LostFiles(
            FileStore files,
            AckStore ackStore,
            Checkpoints checkpoints,
            Pipelines pipelines,
            AuditLog audit,
            TransactionTemplate transactions,
            CheckpointStore store) {
        this.files = files;
        this.ackStore = ackStore;
        this.checkpoints = checkpoints;
        this.pipelines = pipelines;
        this.audit = audit;
        this.apart = Transactions.independent(transactions);
        this.store = store;
    }

    /** Describes the checkpoint's files that are known to be lost; empty if there are none. */
    public Optional<String> knownLossOf(Pipeline pipeline, Checkpoint checkpoint) {
        FileIds lost = files.lost(pipeline.id());
        return lost.isEmpty()
                ? Optional.empty()
                : describe(
                        pipeline,
                        ackStore.fileIds(pipeline.id(), List.of(checkpoint.id()))
                                .filter(lost::contains));
    }

    /**
     * Commits in a transaction of its own, since the request that found a loss is about to be refused and rolled back.
     */
    public void record(Pipeline pipeline, FileIds lost, FileIds mended) {
        if (lost.isEmpty() && files.lost(pipeline.id()).isEmpty()) {
            return;
        }
        apart.executeWithoutResult(transaction -> pipelines.lockedIfPresent(pipeline.id(), locked -> {
            files.markLost(mended, false);
            files.markLost(lost, true);
            checkpoints.unreleased(locked).stream()
                    .filter(Checkpoint::kept)
                    .forEach(checkpoint -> mark(locked, checkpoint));
        }));
    }

    public Optional<String> describe(Pipeline pipeline, FileIds lost) {
        return lost.stream()
                .limit(1)
                .boxed()
                .flatMap(id -> files.byId(List.of(id)).stream())
                .findFirst()
                .map(first -> describeLoss(pipeline.home().resolve(first.path()), first.size(), lost.size() - 1));
    }

    public static String describeLoss(Location file, long size, int others) {
        return "%s is absent%s or does not have its %d bytes%s."
                .formatted(
                        file,
                        file.isInObjectStore() ? ", is archived in a storage class such as Glacier," : "",
                        size,
                        others == 0 ? "" : ", and " + others + " more like it");
    }

    private void mark(Pipeline pipeline, Checkpoint checkpoint) {
        String loss = knownLossOf(pipeline, checkpoint).orElse(null);
        if (Objects.equals(loss, checkpoint.condition().broken())) {
            return;
        }
        store.markBroken(checkpoint, loss);
        if (loss == null) {
            audit.recordUnasked("CHECKPOINT_MENDED", pipeline.name(), Map.of("checkpoint", checkpoint.id()));
        } else {
            log.warn("The {} of pipeline {} is broken: {}", checkpoint.title(), pipeline.name(), loss);
            audit.recordUnasked(
                    "CHECKPOINT_BROKEN", pipeline.name(), Map.of("checkpoint", checkpoint.id(), "loss", loss));
        }
    }
}
