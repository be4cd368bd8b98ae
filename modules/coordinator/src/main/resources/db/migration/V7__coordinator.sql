create table job_runs (
    job_id          uuid primary key references jobs on delete cascade,
    pipeline_id     bigint  not null,
    tasks           integer not null,
    -- Counted failures since the last completed checkpoint.
    failures        integer not null default 0,
    last_signal     bigint  not null default 0,
    -- The turn of the last periodic trigger, or when the last task became ready. Null until then.
    last_turn_at    timestamptz,
    last_ended_at   timestamptz,
    -- Null while no periodic checkpoint could start.
    next_trigger_at timestamptz
);
create index job_runs_due on job_runs (next_trigger_at) where next_trigger_at is not null;

create table job_tasks (
    job_id uuid    not null references jobs on delete cascade,
    task   text collate "C" not null,
    ready  boolean not null default false,
    primary key (job_id, task)
);
create index job_tasks_unready on job_tasks (job_id) where not ready;

-- A checkpoint has a row here exactly while it is pending. The row is its timer.
create table pending_checkpoints (
    pipeline_id   bigint      not null,
    checkpoint_id bigint      not null,
    job_id        uuid        not null,
    kind          text        not null,
    -- On the service clock.
    deadline      timestamptz not null,
    hold_for_ms   bigint,
    operation_id  uuid,
    schedule      text,
    acknowledged  boolean     not null default false,
    claim         uuid,
    claimed_at    timestamptz,
    primary key (pipeline_id, checkpoint_id),
    foreign key (pipeline_id, checkpoint_id) references checkpoints,
    check ((kind = 'CHECKPOINT') = (operation_id is null))
);
create index pending_checkpoints_deadline on pending_checkpoints (deadline);

create table signals (
    job_id        uuid   not null references jobs on delete cascade,
    seq           bigint not null,
    type          text   not null check (type in ('TRIGGERED', 'COMPLETED', 'ABORTED', 'ENDED')),
    pipeline_id   bigint not null,
    checkpoint_id bigint,
    primary key (job_id, seq),
    -- A signal lasts as long as the record of its checkpoint.
    foreign key (pipeline_id, checkpoint_id) references checkpoints on delete cascade,
    check ((type = 'ENDED') = (checkpoint_id is null))
);
create index signals_by_checkpoint on signals (pipeline_id, checkpoint_id);
