-- In 0.1.0: migration 8.

-- When to tell Temporal of the task next. 0 means that it has not heard of it, or of its cancellation.
ALTER TABLE tasks ADD COLUMN remind_ms BIGINT NOT NULL DEFAULT 0;
CREATE INDEX tasks_to_announce ON tasks (remind_ms) WHERE finished_ms IS NULL;

-- The latest turn that the queue has given out for the task. A worker with an earlier one cannot take it.
ALTER TABLE tasks ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;
