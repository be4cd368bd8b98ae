package dev.custody.flink.restorepoint;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.custody.flink.Deployment;
import dev.custody.flink.Deployments;
import dev.custody.flink.evidence.SnapshotFiles;
import dev.custody.flink.evidence.StorageEvidence;
import dev.custody.flink.job.AnswerStore;
import dev.custody.flink.job.Snapshot;
import dev.custody.flink.job.WatchedJob;
import dev.custody.flink.trash.TrashedSources;
import dev.custody.flink.watch.Watcher;
import dev.custody.platform.Problem;
import dev.custody.platform.database.DatabaseClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Settles the last state of one job: it searches storage, waits for Flink's last answers if they matter, and chooses from the record. */
@Component
public class RestoreChooser {

    /** Flink repeats an answer for three seconds by default, and for so long may not show a job's last savepoint. */
    private static final Duration FINAL_ANSWERS_DUE = Duration.ofSeconds(10);

    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(300);

    private final Deployments deployments;
    private final Watcher watcher;
    private final StorageEvidence storage;
    private final SnapshotFiles files;
    private final LastSnapshots lastSnapshots;
    private final AnswerStore answers;
    private final StaleDatabaseGuard staleDatabase;
    private final DatabaseClock clock;
    private final TrashedSources sources;

    RestoreChooser(
            Deployments deployments,
            Watcher watcher,
            StorageEvidence storage,
            SnapshotFiles files,
            LastSnapshots lastSnapshots,
            AnswerStore answers,
            StaleDatabaseGuard staleDatabase,
            DatabaseClock clock,
            TrashedSources sources) {
        this.deployments = deployments;
        this.watcher = watcher;
        this.storage = storage;
        this.files = files;
        this.lastSnapshots = lastSnapshots;
        this.answers = answers;
        this.staleDatabase = staleDatabase;
        this.clock = clock;
        this.sources = sources;
    }

    RestoreChoice choose(Deployment deployment, UUID id) {
        staleDatabase.ruleOut(deployment.checkpointDirectories());
        StorageEvidence.Examined examined = storage.examine(deployment, id);
        while (dependsOnFinalAnswers(examined.job(), examined.doubts())) {
            Uninterruptibles.sleepUninterruptibly(BETWEEN_LOOKS);
            if (watcher.look(deployment).isPresent()) {
                break;
            }
            examined = storage.examine(deployment, id);
        }
        sources.putBackSourceOf(examined.job());
        return fromRecord(examined.job(), examined.doubts());
    }

    RestoreChoice fromRecord(WatchedJob job, List<String> doubts) {
        Snapshot last = lastSnapshots.of(job).orElse(null);
        return new RestoreChoice(
                job, last, lastSnapshots.beyondReach(job, last).orElse(null), answers.checkpointConfig(job), doubts);
    }

    /** The choice to show readers of Flink's protocol, who pick a restore point by themselves. This throws where they would pick wrongly. */
    public RestoreChoice ofEnded(WatchedJob seen) {
        RestoreChoice choice = choose(deployments.readableOf(seen), seen.id());
        WatchedJob job = choice.job();
        if (!job.isProven()) {
            throw Problem.unavailable("END_UNCONFIRMED", job.missingProof());
        }
        boolean whole = job.endReport().isWhole();
        if (whole
                && choice.finishedWithoutStop()
                && choice.beyondReach() == null
                && choice.doubts().isEmpty()) {
            // The job's input ended, and the record says just what Flink said.
            return choice;
        }
        // A checkpoint that has been deleted since is shown as discarded, as Flink shows it.
        choice.location()
                .filter(location -> !whole || files.metadataOf(location).isPresent())
                .ifPresent(location -> {
                    staleDatabase.ruleOut(List.of(location));
                    files.verify(location);
                });
        return choice;
    }

    /** True for a job that has only just ended, while storage alone does not settle its last state. */
    private boolean dependsOnFinalAnswers(WatchedJob job, List<String> doubts) {
        Instant ended = job.endReportedAt();
        return job.isProven()
                && !job.endReport().isWhole()
                && ended != null
                && clock.now().isBefore(ended.plus(FINAL_ANSWERS_DUE))
                && (!doubts.isEmpty()
                        || !lastSnapshots.hasCommittedOne(job)
                        || (answers.checkpointConfig(job).isOnlyOnRequest()
                                && !job.state().equals("FINISHED")));
    }
}
