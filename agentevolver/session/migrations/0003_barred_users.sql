-- Who asked for a task. An operator may ask in someone else's session. NULL in tasks from before.
ALTER TABLE tasks ADD COLUMN submitter TEXT;

-- People who have lost their access, and may start no task.
CREATE TABLE barred_users (
    name TEXT PRIMARY KEY
);
