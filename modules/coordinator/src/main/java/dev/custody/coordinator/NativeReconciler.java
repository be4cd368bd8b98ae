package dev.custody.coordinator;

import dev.custody.cleanup.Reconciler;
import dev.custody.completedjobs.Lineage;
import dev.custody.pipelines.CheckpointKind;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Jobs;
import dev.custody.pipelines.Pipeline;
import dev.custody.pipelines.Pipelines;
import dev.custody.platform.Problem;
import dev.custody.registry.Checkpoint;
import dev.custody.registry.Manifest;
import dev.custody.registry.Manifests;
import dev.custody.registry.Recovery;
import dev.custody.registry.Registry;
import dev.custody.registry.Verifier;
import dev.custody.storage.Location;
import dev.custody.storage.Root;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Catches the native pipelines of a frozen root up with the manifests that lie there. */
@Component
class NativeReconciler implements Reconciler {

    /**
     * @param recovered checkpoints that the database did not have as kept
     * @param broken kept checkpoints that have lost files, mostly because the lost history released them
     */
    record Report(
            String pipeline,
            @Nullable UUID endedJob,
            List<Long> recovered,
            List<Long> whole,
            List<Long> broken,
            @Nullable Location restorePoint) {}

    private final Pipelines pipelines;
    private final Jobs jobs;
    private final Recovery recovery;
    private final Manifests manifests;
    private final Verifier verifier;
    private final Registry registry;
    private final Lineage lineage;
    private final Outcomes outcomes;

    NativeReconciler(
            Pipelines pipelines,
            Jobs jobs,
            Recovery recovery,
            Manifests manifests,
            Verifier verifier,
            Registry registry,
            Lineage lineage,
            Outcomes outcomes) {
        this.pipelines = pipelines;
        this.jobs = jobs;
        this.recovery = recovery;
        this.manifests = manifests;
        this.verifier = verifier;
        this.registry = registry;
        this.lineage = lineage;
        this.outcomes = outcomes;
    }

    @Override
    public Map<String, Object> reconcile(Root root) {
        List<Report> reports = new ArrayList<>();
        Map<Location, String> leftAlone = new TreeMap<>();
        for (Recovery.Found found : recovery.search(root)) {
            pipelineAt(found, leftAlone).ifPresent(pipeline -> reports.add(reconcile(pipeline, found)));
        }
        return Map.of("pipelines", reports, "leftAlone", leftAlone);
    }

    /** A pipeline that was created after the backup is made again from its newest manifest. */
    private Optional<Pipeline> pipelineAt(Recovery.Found found, Map<Location, String> leftAlone) {
        Optional<Pipeline> known = pipelines
                .containing(found.home())
                .filter(pipeline -> pipeline.home().equals(found.home()));
        if (known.isPresent()) {
            // One that is being deleted had let go of everything before the database fell behind.
            return known.filter(pipeline -> !pipeline.deleting());
        }
        Optional<Manifest.Header> header = manifests
                .read(found.checkpoints().get(found.checkpoints().size() - 1))
                .map(Manifest::checkpoint);
        try {
            Optional<Pipeline> created = header.flatMap(
                    newest -> pipelines.create(newest.pipeline(), Pipeline.Kind.NATIVE, found.home(), newest.policy()));
            if (created.isEmpty()) {
                leftAlone.put(found.home(), "The name of its pipeline is taken by one in another location.");
            }
            return created;
        } catch (Problem overlap) {
            leftAlone.put(found.home(), overlap.detail());
            return Optional.empty();
        }
    }

    private Report reconcile(Pipeline pipeline, Recovery.Found found) {
        Optional<Job> ended = pipelines.locked(pipeline.id(), locked -> {
            pipelines.skipCheckpointIds(locked, found.highestId());
            return jobs.running(locked)
                    .map(job -> outcomes.endJob(
                            new Run(locked, job),
                            Job.End.reported(
                                    Job.Status.CANCELED,
                                    "Its root was reconciled, because the database had fallen behind.")));
        });
        List<Long> recovered = new ArrayList<>();
        found.checkpoints()
                .forEach(directory ->
                        recover(pipeline, directory).ifPresent(checkpoint -> recovered.add(checkpoint.id())));
        recovery.pinSurvivors(pipeline);
        return pipelines.locked(pipeline.id(), locked -> {
            registry.retain(locked);
            registry.releaseUnkept(locked);
            List<Checkpoint> kept = recovery.kept(locked);
            return new Report(
                    locked.name(),
                    ended.map(Job::id).orElse(null),
                    recovered,
                    kept.stream()
                            .filter(checkpoint -> checkpoint.broken() == null)
                            .map(Checkpoint::id)
                            .toList(),
                    kept.stream()
                            .filter(checkpoint -> checkpoint.broken() != null)
                            .map(Checkpoint::id)
                            .toList(),
                    lineage.find(locked)
                            .map(point -> point.checkpoint().location())
                            .orElse(null));
        });
    }

    private Optional<Checkpoint> recover(Pipeline pipeline, Location directory) {
        Optional<Checkpoint> known = recovery.known(pipeline, directory).filter(record -> !record.external());
        if (known.filter(Checkpoint::kept).isPresent()) {
            return Optional.empty();
        }
        Manifest manifest = manifests
                .read(directory)
                .filter(read -> read.checkpoint().directory().equals(directory.name()))
                .orElse(null);
        boolean wasReleased = known.filter(record -> record.status() == Checkpoint.Status.COMPLETED)
                .isPresent();
        // One that we released ourselves and that has lost files since is just a deletion that was cut short.
        if (manifest == null
                || (wasReleased && verifier.check(directory, manifest).isPresent())) {
            return Optional.empty();
        }
        return Optional.of(pipelines.locked(pipeline.id(), locked -> {
            Checkpoint checkpoint = recovery.register(locked, directory, manifest);
            rememberJob(locked, checkpoint);
            if (!wasReleased) {
                advanceRestorePoint(locked, checkpoint, manifest.checkpoint().id());
            }
            return checkpoint;
        }));
    }

    /** It moves even to a checkpoint that has lost files: the answer must then be an error, and not an older checkpoint. */
    private void advanceRestorePoint(Pipeline pipeline, Checkpoint recovered, long issuedAs) {
        if (recovered.kind() != CheckpointKind.SAVEPOINT && issuedAs > lineage.settledId(pipeline)) {
            String why = "A reconcile found the manifest of %s, which is newer than anything that the database knew."
                    .formatted(recovered.title());
            lineage.moveTo(pipeline, new Lineage.Point(pipeline, recovered, why), issuedAs);
        }
    }

    private void rememberJob(Pipeline pipeline, Checkpoint recovered) {
        jobs.add(
                pipeline,
                new Job(
                        recovered.job(),
                        pipeline.id(),
                        pipeline.name(),
                        null,
                        Job.Status.CANCELED,
                        null,
                        null,
                        null,
                        "A reconcile found its checkpoints. The database had no record of it.",
                        recovered.triggeredAt(),
                        recovered.triggeredAt()));
        if (recovered.kind() == CheckpointKind.STOP_SAVEPOINT) {
            jobs.correctEnd(recovered.job(), Job.End.stopped(recovered.location()));
        }
    }
}
