-- The service clock is the database's clock, stopped while no node runs. Deadlines are kept in it, so an outage
-- counts against no checkpoint and no hold, and no row has to be rewritten afterwards.
create table uptime (
    only_row boolean primary key default true check (only_row),
    beat_at  timestamptz not null,
    downtime interval    not null
);
insert into uptime (beat_at, downtime) values (clock_timestamp(), '0');

-- Nodes beat every second. Two seconds after the last beat the clock stands still until the next.
-- Downtime is kept in seconds: an interval of days would follow daylight saving time.
create function service_downtime() returns interval language sql as $$
    select downtime + make_interval(secs => greatest(0, extract(epoch from statement_timestamp() - beat_at) - 2))
    from uptime
$$ stable;

create function service_now() returns timestamptz language sql as $$
    select statement_timestamp() - service_downtime()
$$ stable;

-- With each beat a node lists the claims that it is still working on.
create table nodes (
    id      uuid primary key,
    seen_at timestamptz not null,
    claims  uuid[]      not null
);

-- Work is free unless it was claimed too recently to be listed yet, or a living node lists its claim.
create function unclaimed(claim uuid, claimed_at timestamptz) returns boolean language sql as $$
    select claim is null
        or (claimed_at < statement_timestamp() - interval '10 seconds'
            and not exists (select from nodes
                            where seen_at > statement_timestamp() - interval '10 seconds' and claim = any (claims)))
$$ stable;
