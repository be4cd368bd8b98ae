-- A row outlives its token by a year, so that a name in the audit log or behind an idempotency key stands for one caller.
create table tokens (
    name         text collate "C" primary key,
    seq          bigint generated always as identity unique,
    hash         bytea       not null unique,
    role         text        not null check (role in ('VIEWER', 'WORKER', 'OPERATOR', 'ADMIN')),
    -- Null for a token that is not limited.
    pipelines    text[] check (cardinality(pipelines) > 0),
    created_by   text        not null,
    created_at   timestamptz not null default now(),
    expires_at   timestamptz,
    revoked_at   timestamptz,
    last_used_at timestamptz,
    check (role <> 'ADMIN' or pipelines is null)
);
create unique index tokens_by_folded_name on tokens (lower(name));

create table sign_in_links (
    hash       text primary key,
    expires_at timestamptz not null
);

create table sign_in_attempts (
    source    text primary key,
    failures  integer     not null,
    resets_at timestamptz not null
);

-- The names and types in these two tables are those that Spring Session's statements expect.
create table spring_session (
    primary_id            char(36) primary key,
    session_id            char(36) not null unique,
    creation_time         bigint   not null,
    last_access_time      bigint   not null,
    max_inactive_interval integer  not null,
    expiry_time           bigint   not null,
    principal_name        text
);
create index spring_session_expiring on spring_session (expiry_time);
create index spring_session_by_token on spring_session (principal_name);

create table spring_session_attributes (
    session_primary_id char(36) not null references spring_session on delete cascade,
    attribute_name     text     not null,
    attribute_bytes    bytea    not null,
    primary key (session_primary_id, attribute_name)
);
