-- The cluster of each deployment: how to be let in, when to ask next, and how that went.
create table flink_clusters (
    deployment_id   bigint primary key references flink_deployments on delete cascade,
    -- A JSON object, whose values are secrets.
    headers         text        not null,
    certificates    text,
    due_at          timestamptz not null default now(),
    claim           uuid,
    claimed_at      timestamptz,
    failures        integer     not null default 0,
    fault           text,
    answered_at     timestamptz,
    answering_since timestamptz,
    -- Its last answer to /config.
    config          text,
    check ((failures = 0) = (fault is null))
);

insert into flink_clusters (deployment_id, headers) select id, '{}' from flink_deployments;

alter table flink_deployments add job_result_directory text;

-- What is known of a Flink job beyond what every job has. The class Run describes the columns.
create table flink_runs (
    job_id               uuid primary key references jobs on delete cascade,
    deployment_id        bigint      not null references flink_deployments on delete cascade,
    state                text        not null,
    incarnation          bigint      not null,
    looked_at            timestamptz not null,
    active_until         timestamptz not null,
    resumed_at           timestamptz not null,
    listed_by            text,
    absent_since         timestamptz,
    terminal_since       timestamptz,
    answers_final        boolean     not null,
    starting             boolean     not null,
    source_known         boolean     not null,
    source               text,
    highest_checkpoint   bigint      not null,
    checkpoint_directory text,
    checkpoints_seen     boolean     not null,
    proof                text,
    proven_at            timestamptz,
    check ((proof is null) = (proven_at is null))
);

create index flink_runs_by_deployment on flink_runs (deployment_id);
create index flink_runs_by_source on flink_runs (source) where source is not null;

-- Outlives the runs of an id, so that a forgotten job is neither taken for a new one nor its directory for a stranger's.
create table flink_job_ids (
    deployment_id bigint not null references flink_deployments on delete cascade,
    external_id   text   not null,
    incarnation   bigint not null,
    proof         text,
    proven_at     timestamptz,
    primary key (deployment_id, external_id)
);

create table flink_snapshots (
    job_id        uuid        not null references flink_runs on delete cascade,
    flink_id      bigint      not null,
    kind          text        not null check (kind in ('CHECKPOINT', 'SAVEPOINT', 'STOP_SAVEPOINT')),
    location      text        not null,
    taken_at      timestamptz not null,
    -- Its entry in Flink's statistics, unless it was only found in storage.
    statistics    text,
    primary key (job_id, location)
);

create index flink_snapshots_by_id on flink_snapshots (job_id, flink_id);

-- Flink's last answer to each route under /jobs/{id}.
create table flink_answers (
    job_id uuid not null references flink_runs on delete cascade,
    route  text not null,
    body   text not null,
    primary key (job_id, route)
);

create table flink_archives (
    deployment_id bigint      not null references flink_deployments on delete cascade,
    location      text        not null,
    size          bigint      not null,
    modified_at   timestamptz not null,
    primary key (deployment_id, location)
);

-- One attempt at a savepoint or a stop. It is stored before Flink hears of it.
create table flink_triggers (
    id           text primary key,
    seq          bigint generated always as identity,
    operation_id uuid    not null,
    job_id       uuid    not null references flink_runs on delete cascade,
    stop         boolean not null,
    directory    text    not null
);

create index flink_triggers_by_job on flink_triggers (job_id, seq);

-- A savepoint that is being deleted, or one whose disposal was refused because something needs its files.
create table flink_disposals (
    location text primary key,
    refusal  text,
    at       timestamptz not null default now()
);
