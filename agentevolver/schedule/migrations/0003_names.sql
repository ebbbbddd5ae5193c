-- The definition's name, to tell whether its owner has used it already.
ALTER TABLE schedules ADD COLUMN name TEXT NOT NULL DEFAULT '';
CREATE INDEX schedules_by_name ON schedules (owner, name);
