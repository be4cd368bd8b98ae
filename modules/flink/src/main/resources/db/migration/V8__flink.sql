create table flink_deployments (
    id                  bigint generated always as identity primary key,
    name                text collate "C" not null unique,
    directories         text[]      not null check (cardinality(directories) >= 1),
    url                 text,
    savepoint_directory text,
    archive_directory   text,
    poll_interval_ms    bigint      not null check (poll_interval_ms > 0),
    created_at          timestamptz not null default now()
);

-- An unreadable _metadata that an admin gave up on. It counts only while the file keeps this size and time.
create table flink_set_asides (
    id            bigint generated always as identity primary key,
    deployment_id bigint      not null references flink_deployments on delete cascade,
    metadata      text collate "C" not null,
    size          bigint      not null,
    modified_at   timestamptz not null,
    cause         text        not null,
    reason        text        not null,
    caller        text        not null,
    at            timestamptz not null default now(),
    unique (deployment_id, metadata)
);
