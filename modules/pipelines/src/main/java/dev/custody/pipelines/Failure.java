package dev.custody.pipelines;

/** Why a checkpoint or a job failed: a stable reason, and a detail for people. */
public record Failure(String reason, String detail) {}
