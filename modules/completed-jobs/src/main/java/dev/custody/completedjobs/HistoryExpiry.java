package dev.custody.completedjobs;

import static java.util.stream.Collectors.groupingBy;

import dev.custody.cleanup.DeletionQueue;
import dev.custody.cleanup.Origin;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Jobs;
import dev.custody.platform.Chore;
import dev.custody.platform.DatabaseClock;
import dev.custody.platform.Durations;
import dev.custody.registry.Checkpoints;
import dev.custody.registry.Holds;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Forgets what ended longer ago than the retention. Savepoints and restore points are kept checkpoints, so it never reaches them. */
@Component
class HistoryExpiry {

    private static final int JOBS_AT_A_TIME = 1000;

    private final Jobs jobs;
    private final Checkpoints checkpoints;
    private final Holds holds;
    private final JobRecordStore records;
    private final DeletionQueue queue;
    private final DatabaseClock clock;
    private final TransactionTemplate transactions;
    private final Duration retention;

    HistoryExpiry(
            Jobs jobs,
            Checkpoints checkpoints,
            Holds holds,
            JobRecordStore records,
            DeletionQueue queue,
            DatabaseClock clock,
            TransactionTemplate transactions,
            CompletedJobSettings settings) {
        this.jobs = jobs;
        this.checkpoints = checkpoints;
        this.holds = holds;
        this.records = records;
        this.queue = queue;
        this.clock = clock;
        this.transactions = transactions;
        this.retention = settings.retention();
    }

    @Bean
    Chore expireHistory() {
        return Chore.every(
                "expire-history",
                Collections.min(List.of(Duration.ofMinutes(1), retention.dividedBy(2))),
                this::expire);
    }

    void expire() {
        Instant cutoff = clock.now().minus(retention);
        jobs.endedBefore(cutoff, JOBS_AT_A_TIME).stream()
                .filter(job -> !records.hasUnwritten(job.pipelineId()))
                .forEach(jobs::remove);
        // An ended job's history lasts as long as the job does, however old its checkpoints are.
        checkpoints.jobsWithReleasedBefore(cutoff).stream()
                .filter(id -> jobs.find(id).map(Job::runs).orElse(true))
                .forEach(id -> checkpoints.forgetReleasedBefore(id, cutoff));
        holds.forgetEndedBefore(cutoff);
        transactions.executeWithoutResult(transaction -> records.removeEndedBefore(cutoff).stream()
                .collect(groupingBy(file -> file.location().parent().orElseThrow()))
                .forEach((directory, files) -> queue.condemn(
                        new Origin("completed-jobs", "records", "expiry"),
                        "It was the record of a job that ended over " + Durations.format(retention) + " ago.",
                        directory,
                        files)));
    }
}
