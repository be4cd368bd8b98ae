create table pipelines (
    id                 bigint generated always as identity primary key,
    name               text collate "C" not null unique,
    kind               text        not null check (kind in ('NATIVE', 'FLINK')),
    location           text collate "C" unique,
    interval_ms        bigint,
    timeout_ms         bigint      not null,
    min_pause_ms       bigint      not null,
    max_concurrent     integer     not null check (max_concurrent >= 1),
    retained           integer     not null check (retained >= 1),
    tolerable_failures integer     not null check (tolerable_failures >= 0),
    last_checkpoint_id bigint      not null default 0,
    deleting           boolean     not null default false,
    created_at         timestamptz not null default now(),
    check (kind <> 'NATIVE' or location is not null)
);

create table jobs (
    id             uuid primary key,
    seq            bigint generated always as identity unique,
    pipeline_id    bigint      not null references pipelines on delete cascade,
    external_id    text,
    status         text        not null check (status in ('RUNNING', 'FINISHED', 'CANCELED', 'FAILED')),
    restored_from  json,
    savepoint      text,
    failure_reason text,
    end_reason     text,
    started_at     timestamptz not null,
    ended_at       timestamptz,
    check ((status = 'RUNNING') = (ended_at is null)),
    check ((status = 'FAILED') = (failure_reason is not null))
);
-- Runs that Custody only watches can overlap. Its own cannot.
create unique index jobs_one_running on jobs (pipeline_id) where status = 'RUNNING' and external_id is null;
create index jobs_by_pipeline on jobs (pipeline_id, seq);
create index jobs_by_external_id on jobs (external_id) where external_id is not null;
create index jobs_ended on jobs (ended_at);

create table location_claims (
    holder    text not null,
    location  text collate "C" not null,
    shareable boolean not null,
    primary key (holder, location)
);
