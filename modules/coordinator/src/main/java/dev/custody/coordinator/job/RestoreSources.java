package dev.custody.coordinator.job;

import dev.custody.cleanup.RootFence;
import dev.custody.completedjobs.NativeRestorePoints;
import dev.custody.coordinator.reconcile.ForgottenCheckpoints;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Problem;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.CheckpointVerifier;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.Manifest;
import dev.custody.registry.Registry;
import dev.custody.registry.retention.CheckpointName;
import dev.custody.registry.retention.NamedCheckpoints;
import dev.custody.storage.Location;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Service;

/**
 * Finds what a job can restore from. The {@code verify} methods read storage, so they run before the pipeline's lock is
 * taken. The {@code confirm} methods then run under that lock.
 */
@Service
class RestoreSources {

    sealed interface Source {}

    /** A checkpoint that a pipeline keeps. */
    record Kept(Pipeline pipeline, Checkpoint checkpoint) implements Source {}

    /**
     * A savepoint or an undone checkpoint that only its manifest describes, because it was moved, or was left by a deleted pipeline or another
     * installation.
     */
    record Foreign(Location location, Manifest.Header header, Checkpoint.Size size) implements Source {}

    /** The best checkpoint or a pin of the restoring pipeline, which can move until the lock is taken. */
    record Named(CheckpointName name) implements Source {}

    private static final int MAX_TRIES = 5;

    private final Pipelines pipelines;
    private final Checkpoints checkpoints;
    private final NativeRestorePoints restorePoints;
    private final CheckpointVerifier verifier;
    private final ForgottenCheckpoints forgotten;
    private final RootFence fence;
    private final Registry registry;
    private final ForeignManifests foreignManifests;
    private final NamedCheckpoints names;

    RestoreSources(
            Pipelines pipelines,
            Checkpoints checkpoints,
            NativeRestorePoints restorePoints,
            CheckpointVerifier verifier,
            ForgottenCheckpoints forgotten,
            RootFence fence,
            Registry registry,
            ForeignManifests foreignManifests,
            NamedCheckpoints names) {
        this.pipelines = pipelines;
        this.checkpoints = checkpoints;
        this.restorePoints = restorePoints;
        this.verifier = verifier;
        this.forgotten = forgotten;
        this.fence = fence;
        this.registry = registry;
        this.foreignManifests = foreignManifests;
        this.names = names;
    }

    /**
     * The pipeline's restore point, if it has one. A broken restore point is an error: no older checkpoint takes its
     * place.
     */
    Optional<NativeRestorePoints.Point> verifyLatest(Pipeline pipeline) {
        forgotten.requireNone(pipeline);
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            NativeRestorePoints.Point point = restorePoints.find(pipeline).orElse(null);
            if (point == null) {
                return Optional.empty();
            }
            Checkpoint checkpoint = point.checkpoint();
            if (point.source().id() != pipeline.id() || checkpoint.knownOnlyByManifest()) {
                fence.verify(checkpoint.location());
            }
            requireWhole(checkpoint.location(), verifier.findLoss(point.source(), checkpoint));
            // A running job may have released the checkpoint during the listing, and then a clean result proves
            // nothing.
            if (checkpoints
                    .find(checkpoint.pipelineId(), checkpoint.id())
                    .filter(Checkpoint::kept)
                    .isPresent()) {
                return Optional.of(point);
            }
        }
        throw Problem.unavailable(
                "BUSY",
                "The restore point of %s moves faster than it can be verified. Hold a checkpoint by its id."
                        .formatted(pipeline.name()));
    }

    /** If the checkpoint is broken, that is an error: the second best does not take its place. */
    Source verifyNamed(Pipeline pipeline, CheckpointName name) {
        forgotten.requireNone(pipeline);
        Checkpoint checkpoint = names.get(pipeline, name);
        if (checkpoint.knownOnlyByManifest()) {
            fence.verify(checkpoint.location());
        }
        requireWhole(checkpoint.location(), verifier.findLoss(pipeline, checkpoint));
        return new Named(name);
    }

    Source verifyAt(Pipeline restoring, Location location) {
        fence.verify(location);
        List<Checkpoint> records = checkpoints.at(List.of(location));
        Optional<Checkpoint> known = records.stream()
                .filter(record -> record.ownsFiles())
                .findFirst()
                .or(() -> records.stream()
                        .filter(record -> record.pipelineId() == restoring.id() && record.kept())
                        .findFirst());
        if (known.isEmpty()) {
            Manifest manifest = foreignManifests.restorable(location).orElseThrow(() -> unknown(location));
            requireWhole(location, verifier.findLoss(location, manifest));
            return new Foreign(location, manifest.checkpoint(), manifest.size());
        }
        known.get().requireKept();
        Pipeline source = pipelines.find(known.get().pipelineId()).orElseThrow(() -> unknown(location));
        requireWhole(location, verifier.findLoss(source, known.get()));
        return new Kept(source, known.get());
    }

    /**
     * If the restore point has moved since it was verified, the new checkpoint was verified too, at its completion or
     * by another start.
     */
    Optional<NativeRestorePoints.Point> confirmLatest(Pipeline pipeline) {
        Optional<NativeRestorePoints.Point> point = restorePoints.find(pipeline);
        point.map(NativeRestorePoints.Point::checkpoint).ifPresent(RestoreSources::requireNoKnownLoss);
        return point;
    }

    /** Under the pipeline's lock. A foreign savepoint gets a record in the restoring pipeline. */
    NativeRestorePoints.Point confirmOrAdd(Pipeline pipeline, Source source) {
        if (source instanceof Named named) {
            Checkpoint checkpoint = names.get(pipeline, named.name());
            requireNoKnownLoss(checkpoint);
            return new NativeRestorePoints.Point(
                    pipeline, checkpoint, "The request named " + named.name().describe() + ".");
        }
        String why = "The request named this location.";
        if (source instanceof Kept kept) {
            Pipeline owner = pipelines.lock(kept.pipeline().id());
            Checkpoint checkpoint = checkpoints.get(owner, kept.checkpoint().id());
            checkpoint.requireKept();
            requireNoKnownLoss(checkpoint);
            return new NativeRestorePoints.Point(owner, checkpoint, why);
        }
        Foreign foreign = (Foreign) source;
        Manifest.Header header = foreign.header();
        Checkpoint savepoint = Checkpoint.manifestOnly(
                        pipeline,
                        pipelines.nextCheckpointId(pipeline),
                        header.job(),
                        header.kind(),
                        foreign.location(),
                        header.triggeredAt())
                .withSize(foreign.size());
        registry.add(savepoint);
        return new NativeRestorePoints.Point(pipeline, savepoint, why);
    }

    private static void requireNoKnownLoss(Checkpoint checkpoint) {
        requireWhole(
                checkpoint.location(),
                Optional.ofNullable(checkpoint.condition().broken()));
    }

    private static void requireWhole(Location location, Optional<String> loss) {
        if (loss.isPresent()) {
            throw Problem.conflict(
                    "RESTORE_POINT_BROKEN",
                    "%s cannot be restored: %s Put the file back, or start a job from another location."
                            .formatted(location, loss.get()));
        }
    }

    private static Problem unknown(Location location) {
        return Problem.notFound(
                "UNKNOWN_CHECKPOINT",
                location + " is neither a kept checkpoint nor a savepoint. Give a location as Custody reported it.");
    }
}
