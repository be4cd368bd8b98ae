-- The row moves in the transaction that starts a job or completes a checkpoint, so it follows lineage and needs no
-- job's record to outlive its retention. With no checkpoint in it, the next job starts empty.
create table restore_points (
    pipeline_id        bigint primary key references pipelines on delete cascade,
    source_pipeline_id bigint,
    checkpoint_id      bigint,
    -- Keeps the checkpoint when it is another pipeline's.
    hold_id            uuid,
    why                text,
    -- Checkpoints up to this id were triggered before the row last moved, so none of them is a newer restore point.
    settled_id         bigint not null,
    foreign key (source_pipeline_id, checkpoint_id) references checkpoints match full,
    check ((source_pipeline_id = pipeline_id) = (hold_id is null))
);

-- The files in custody.completed-jobs.persist-dir. No foreign key: a file outlives a pipeline that is deleted.
create table job_records (
    job_id             uuid primary key,
    pipeline_id        bigint,
    last_checkpoint_id bigint      not null,
    ended_at           timestamptz not null,
    -- Null until the file is written.
    location           text,
    size               bigint,
    check ((location is null) = (size is null))
);
create index job_records_ended on job_records (ended_at);
create index job_records_unwritten on job_records (pipeline_id) where location is null;
