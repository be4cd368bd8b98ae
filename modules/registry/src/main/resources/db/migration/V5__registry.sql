create table checkpoints (
    pipeline_id    bigint      not null references pipelines on delete cascade,
    id             bigint      not null,
    -- No foreign key: a savepoint or a restore point outlives the record of its job.
    job_id         uuid        not null,
    kind           text        not null check (kind in ('CHECKPOINT', 'SAVEPOINT', 'STOP_SAVEPOINT')),
    status         text        not null check (status in ('PENDING', 'COMPLETED', 'ABORTED')),
    location       text collate "C" not null,
    -- The registry knows of an external checkpoint but does not own its files, and never deletes them.
    external       boolean     not null,
    external_id    text,
    base_id        bigint,
    label          text,
    failure_reason text,
    failure_detail text,
    broken         text,
    tasks          integer     not null,
    acknowledged   integer     not null,
    files          bigint      not null,
    bytes          bigint      not null,
    new_files      bigint      not null,
    new_bytes      bigint      not null,
    triggered_at   timestamptz not null,
    ended_at       timestamptz,
    released_at    timestamptz,
    -- Each task's digest, moved here at release, so that a repeated ack is still recognized.
    ack_digests    jsonb,
    primary key (pipeline_id, id),
    check ((status = 'PENDING') = (ended_at is null)),
    check ((status = 'ABORTED') = (failure_reason is not null)),
    check (status <> 'PENDING' or released_at is null),
    check (kind = 'CHECKPOINT' or base_id is null)
);
create index checkpoints_by_job on checkpoints (job_id, id);
create index checkpoints_by_label on checkpoints (job_id, label) where label is not null;
create index checkpoints_by_location on checkpoints (location);
create index checkpoints_unreleased on checkpoints (pipeline_id, id) where released_at is null;
create index checkpoints_released on checkpoints (released_at) where released_at is not null;

-- A file has a row from its registration until it is condemned. No index leads with the pipeline, so the planner has
-- no slow way to find a file, however stale its statistics are.
create sequence file_ids;
create table files (
    id          bigint primary key,
    pipeline_id bigint  not null,
    path        text collate "C" not null,
    size        bigint  not null check (size >= 0),
    shared      boolean not null,
    checksum    text,
    lost        boolean not null default false,
    unique (path, pipeline_id)
);
create index files_lost on files (id) where lost;

-- An accepted ack. Its files are sorted arrays of ids: a row for each reference would cost several times as much.
create table checkpoint_tasks (
    pipeline_id   bigint   not null,
    checkpoint_id bigint   not null,
    task          text collate "C" not null,
    digest        bigint   not null,
    metadata      text,
    shared_ids    bigint[] not null,
    private_ids   bigint[] not null,
    shared_bytes  bigint   not null,
    accepted_at   timestamptz not null default statement_timestamp(),
    primary key (pipeline_id, checkpoint_id, task),
    foreign key (pipeline_id, checkpoint_id) references checkpoints
);

-- Every reason to keep a completed checkpoint. One that has none is released.
create table keeps (
    pipeline_id   bigint not null,
    checkpoint_id bigint not null,
    reason        text   not null check (reason in ('RETAINED', 'BASE', 'RESTORE_POINT', 'SAVEPOINT', 'HOLD')),
    holder        text   not null,
    primary key (pipeline_id, checkpoint_id, reason, holder),
    foreign key (pipeline_id, checkpoint_id) references checkpoints
);

create table holds (
    id             uuid primary key,
    seq            bigint generated always as identity unique,
    pipeline_id    bigint      not null references pipelines on delete cascade,
    checkpoint_id  bigint      not null,
    location       text        not null,
    kind           text        not null check (kind in ('LEASE', 'PIN', 'RESTORE_POINT')),
    owner          text        not null,
    token          uuid,
    previous_token uuid,
    ttl_ms         bigint,
    -- On the service clock.
    expires_at     timestamptz,
    scratch        text collate "C" unique,
    status         text        not null check (status in ('ACTIVE', 'RELEASED', 'EXPIRED')),
    created_at     timestamptz not null,
    ended_at       timestamptz,
    check ((status = 'ACTIVE') = (ended_at is null)),
    check ((kind = 'LEASE') = (token is not null and ttl_ms is not null))
);
create index holds_active on holds (pipeline_id, seq) where status = 'ACTIVE';
create unique index holds_pins on holds (pipeline_id, owner) where kind = 'PIN' and status = 'ACTIVE';
create index holds_expiring on holds (expires_at) where status = 'ACTIVE';
create index holds_ended on holds (ended_at);

create table verifications (
    pipeline_id bigint primary key references pipelines on delete cascade,
    started_at  timestamptz not null
);
