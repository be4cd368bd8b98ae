package dev.custody.coordinator;

import dev.custody.pipelines.CheckpointPolicy;
import dev.custody.pipelines.Job;
import dev.custody.pipelines.Pipeline;

/** A job and its pipeline, as they were when the pipeline's lock was taken. Having one means holding that lock. */
record Run(Pipeline pipeline, Job job) {

    CheckpointPolicy policy() {
        return pipeline.checkpoints();
    }
}
