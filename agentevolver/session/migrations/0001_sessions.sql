-- In 0.1.0: migration 2.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES streams (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    owner_role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    source TEXT NOT NULL,
    -- NULL for the session's own folder under the home, so that a home can move.
    workspace TEXT,
    -- Set from the first step of a deletion, so that a restart can finish it.
    deleting BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    -- The sums of its finished tasks.
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION
);
CREATE INDEX sessions_by_recency ON sessions (updated_ms, id);
CREATE INDEX sessions_by_owner ON sessions (owner, updated_ms, id);
CREATE INDEX sessions_being_deleted ON sessions (id) WHERE deleting = 1;

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- Where its task.submitted is, which is also its place in the session's queue.
    seq_no BIGINT NOT NULL,
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT,
    attended BIGINT NOT NULL,
    generation BIGINT,
    cancel_requested BIGINT NOT NULL DEFAULT 0,
    -- Where its last task.started or task.resumed is, and how many resumes since its last step.
    taken_seq BIGINT,
    resumes BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    started_ms BIGINT,
    finished_ms BIGINT,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION
);
CREATE INDEX tasks_by_session ON tasks (session_id, seq_no);
CREATE INDEX tasks_unfinished ON tasks (session_id, seq_no) WHERE finished_ms IS NULL;
CREATE INDEX tasks_by_age ON tasks (created_ms, id);
CREATE INDEX tasks_unfinished_by_age ON tasks (created_ms, id) WHERE finished_ms IS NULL;

-- What a keyed request made. It is written with the work, so no crash can come between the two.
CREATE TABLE accepted (
    request_key TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    made TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
CREATE INDEX accepted_by_session ON accepted (session_id);

-- What a search looks through, case-folded: a session's name (as event 1), requests and answers.
CREATE TABLE passages (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (session_id, seq_no)
);

-- Sums only, which outlast their sessions: deleting one must not reset its owner's daily cap.
CREATE TABLE spending (
    period_ms BIGINT NOT NULL,
    owner TEXT NOT NULL,
    tasks BIGINT NOT NULL DEFAULT 0,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    PRIMARY KEY (period_ms, owner)
);
