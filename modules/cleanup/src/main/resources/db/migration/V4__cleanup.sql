create table installation (
    only_row boolean primary key default true check (only_row),
    id       uuid not null
);
insert into installation (id) values (gen_random_uuid());

-- The writable roots, by location, so that renaming one in the settings changes nothing.
create table roots (
    location      text primary key,
    -- The marker in the root holds one of these two. The next is noted here before it is written there.
    nonce         uuid,
    next_nonce    uuid,
    noted_at      timestamptz not null default now(),
    paused        boolean not null default false,
    frozen_reason text
);

create table plans (
    id          uuid primary key,
    seq         bigint generated always as identity unique,
    owner       text        not null,
    scope       text        not null,
    subject     text        not null,
    directories text[]      not null,
    status      text        not null check (status in ('SCANNING', 'READY', 'APPLYING', 'APPLIED', 'VOID')),
    request     json        not null,
    totals      json        not null default '{}',
    details     json,
    operation   uuid,
    created_at  timestamptz not null default now()
);
create index plans_by_subject on plans (subject, seq);

-- A plan is written once and read in order, so its files are stored up to 1,000 to a row, as deflated JSON.
create table plan_chunks (
    plan_id uuid    not null references plans on delete cascade,
    seq     integer not null,
    verdict text    not null,
    stage   integer not null,
    -- One of its files. They all lie in the same root.
    anchor  text    not null,
    files   bytea   not null,
    primary key (plan_id, seq)
);
alter table plan_chunks alter files set storage external;

-- The queue is worked a batch at a time, so claiming and finishing 1,000 files writes one row.
create table deletion_batches (
    id           bigint generated always as identity primary key,
    anchor       text        not null,
    owner        text        not null,
    scope        text        not null,
    subject      text        not null,
    reason       text        not null,
    prune_below  text,
    -- Set when the files are unneeded by a plan's proof, which goes stale.
    plan_id      uuid,
    proven_at    timestamptz,
    files        integer     not null,
    bytes        bigint      not null,
    spared       integer     not null default 0,
    state        text        not null default 'PENDING' check (state in ('PENDING', 'FAILED', 'DONE')),
    attempts     integer     not null default 0,
    condemned_at timestamptz not null default clock_timestamp(),
    due_at       timestamptz not null default now(),
    done_at      timestamptz,
    claim        uuid,
    claimed_at   timestamptz,
    check ((state = 'DONE') = (done_at is not null)),
    check ((plan_id is null) = (proven_at is null))
);
create index deletion_batches_due on deletion_batches (due_at) where state <> 'DONE';
create index deletion_batches_by_origin on deletion_batches (owner, scope, subject);
create index deletion_batches_done on deletion_batches (done_at) where state = 'DONE';

create table condemned_files (
    batch_id    bigint not null,
    location    text collate "C" not null,
    size        bigint not null,
    -- With it, the file is deleted only if it still has this size and time.
    modified_at timestamptz,
    -- Set when this file has a reason of its own.
    reason      text,
    error       text,
    spared      text
);
create index condemned_files_by_batch on condemned_files (batch_id);
create index condemned_files_by_location on condemned_files using hash (location);

create table sweeps (
    directory  text collate "C" not null,
    -- The second sweep, which waits for slow writers.
    late       boolean     not null,
    owner      text        not null,
    scope      text        not null,
    subject    text        not null,
    due_at     timestamptz not null,
    attempts   integer     not null default 0,
    failed     boolean     not null default false,
    error      text,
    claim      uuid,
    claimed_at timestamptz,
    primary key (directory, late)
);
create index sweeps_due on sweeps (due_at);
create index sweeps_by_origin on sweeps (owner, scope, subject);

create table sweep_barriers (
    holder text primary key,
    owner  text not null,
    scope  text not null
);
