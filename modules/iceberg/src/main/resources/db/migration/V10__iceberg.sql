-- The tables that Custody has worked on. The UUID outlasts a rename, and tells a table from a later one of its name.
-- A JDBC catalog in the same database has the name iceberg_tables.
create table iceberg_known_tables (
    uuid        text primary key,
    name        text   not null,
    -- What it has claimed. Empty once it was found to be gone.
    directories text[] not null,
    -- The names under which it was found to be registered at the same time.
    twins       text[] not null default '{}',
    claim       uuid,
    claimed_at  timestamptz
);

-- A note is written before an expiry is committed, and stays until its files are gone.
create table iceberg_notes (
    id           bigint generated always as identity primary key,
    table_uuid   text        not null references iceberg_known_tables,
    operation    uuid        not null,
    -- The metadata file that the expiry was chosen from.
    base         text        not null,
    level        text        not null check (level in ('NONE', 'METADATA_ONLY', 'ALL')),
    snapshots    bigint[]    not null,
    dropped_refs text[]      not null,
    state        text        not null default 'UNCONFIRMED' check (state in ('UNCONFIRMED', 'COMMITTED', 'HELD')),
    -- The operation that was last started to delete its files.
    apply        uuid,
    problem      text,
    attempts     integer     not null default 0,
    due_at       timestamptz not null default now(),
    created_at   timestamptz not null default now(),
    check (apply is null or state = 'COMMITTED'),
    check (state <> 'HELD' or problem is not null)
);
create index iceberg_notes_by_table on iceberg_notes (table_uuid);

create table iceberg_noted_files (
    note_id   bigint not null references iceberg_notes on delete cascade,
    kind      text   not null,
    locations text[] not null
);
create index iceberg_noted_files_by_note on iceberg_noted_files (note_id);
