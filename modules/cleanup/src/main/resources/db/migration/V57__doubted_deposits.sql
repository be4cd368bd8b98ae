-- When something last suggested that a file of the deposit is needed. No purge rests on an owner's answer from before then.
alter table trash_deposits add doubted_at timestamptz;
