create table operations (
    id           uuid primary key,
    seq          bigint generated always as identity unique,
    type         text        not null,
    subject      text        not null,
    caller       text        not null,
    request      json        not null,
    status       text        not null default 'RUNNING' check (status in ('RUNNING', 'SUCCEEDED', 'FAILED')),
    progress     json,
    result       json,
    error_code   text,
    error_detail text,
    started_at   timestamptz not null default now(),
    ended_at     timestamptz,
    -- Null while no node has anything to do for it, as when a savepoint waits for its tasks.
    due_at       timestamptz,
    -- Attempts since the last one that ended in order. It is raised on claiming, so that crashes count too.
    attempts     integer     not null default 0,
    claim        uuid,
    claimed_at   timestamptz,
    check ((status = 'RUNNING') = (ended_at is null)),
    check ((status = 'FAILED') = (error_code is not null))
);
create index operations_due on operations (due_at) where status = 'RUNNING';
create index operations_by_subject on operations (subject, seq);
create index operations_ended on operations (ended_at);

create table idempotency_keys (
    -- A hash of the caller, the route and the key.
    id           bytea primary key,
    request_hash bytea       not null,
    -- Null only inside the transaction that works out the answer.
    status       integer,
    answer       bytea,
    created_at   timestamptz not null default now()
);
create index idempotency_keys_created on idempotency_keys (created_at);

create table audit_log (
    id      bigint generated always as identity primary key,
    at      timestamptz not null,
    caller  text        not null,
    action  text        not null,
    subject text        not null,
    detail  text        not null
);
create index audit_log_by_subject on audit_log (subject, id);
create index audit_log_at on audit_log (at);

create table schedules (
    name           text collate "C" primary key,
    action         text        not null,
    target         text        not null,
    parameters     text        not null,
    cron           text,
    interval_ms    bigint,
    zone           text        not null,
    paused         boolean     not null,
    next_at        timestamptz not null,
    last_fired_at  timestamptz,
    last_operation uuid,
    last_skip      text,
    check ((cron is null) <> (interval_ms is null))
);
