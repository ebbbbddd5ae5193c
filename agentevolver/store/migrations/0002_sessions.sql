CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES streams (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    owner_role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    source TEXT NOT NULL,
    -- NULL for the session's own folder under the home, so that a home can move.
    workspace TEXT,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL
);
CREATE INDEX sessions_by_recency ON sessions (updated_ms, id);
CREATE INDEX sessions_by_owner ON sessions (owner, updated_ms, id);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- Where its task.submitted is, which is also its place in the session's queue.
    seq_no BIGINT NOT NULL,
    status TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT,
    attended BIGINT NOT NULL,
    generation BIGINT,
    cancel_requested BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    created_ms BIGINT NOT NULL,
    finished_ms BIGINT
);
CREATE INDEX tasks_by_session ON tasks (session_id, seq_no);
CREATE INDEX tasks_unfinished ON tasks (session_id, seq_no) WHERE finished_ms IS NULL;
CREATE INDEX tasks_by_age ON tasks (created_ms);
