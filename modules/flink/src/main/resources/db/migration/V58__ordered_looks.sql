-- When the newest look began that has ended. Looks overlap, and an older one must not overrule it.
alter table flink_clusters add looked_at timestamptz not null default '-infinity';
