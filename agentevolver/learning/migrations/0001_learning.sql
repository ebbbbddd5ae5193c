-- Completed tasks that left a sign or called an evolved tool, and what they cost.
CREATE TABLE learning_tasks (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    owner TEXT NOT NULL,
    seq_no BIGINT NOT NULL,
    finished_ms BIGINT NOT NULL,
    duration_ms BIGINT NOT NULL,
    steps BIGINT NOT NULL,
    usage TEXT NOT NULL,
    undone BIGINT NOT NULL
);

-- The evolved versions that answered in a task.
CREATE TABLE learning_uses (
    task_id TEXT NOT NULL REFERENCES learning_tasks (task_id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (task_id, digest)
);
CREATE INDEX learning_uses_by_version ON learning_uses (digest);

CREATE TABLE learning_signs (
    task_id TEXT NOT NULL REFERENCES learning_tasks (task_id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    owner TEXT NOT NULL,
    subject TEXT NOT NULL,
    time_ms BIGINT NOT NULL,
    -- JSON: what was said, its terms, and the script.
    record TEXT NOT NULL,
    PRIMARY KEY (task_id, kind)
);
CREATE INDEX learning_signs_by_subject ON learning_signs (owner, kind, subject, time_ms, task_id);

-- Hashes of an owner, a kind and one or two terms, by which like signs are found.
CREATE TABLE learning_keys (
    task_id TEXT NOT NULL REFERENCES learning_tasks (task_id) ON DELETE CASCADE,
    hash BIGINT NOT NULL,
    time_ms BIGINT NOT NULL
);
CREATE INDEX learning_keys_by_hash ON learning_keys (hash, time_ms, task_id);
CREATE INDEX learning_keys_by_task ON learning_keys (task_id);

-- It holds no text, so that nothing of a deleted session stays in it.
CREATE TABLE suggestions (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    noticed_ms BIGINT NOT NULL,
    dismissed BIGINT NOT NULL DEFAULT 0,
    accepted_ms BIGINT,
    -- Where it was last accepted.
    session_id TEXT REFERENCES sessions (id) ON DELETE SET NULL,
    task_id TEXT REFERENCES tasks (id) ON DELETE SET NULL
);
CREATE INDEX suggestions_by_owner ON suggestions (owner, dismissed, noticed_ms);
CREATE INDEX suggestions_by_session ON suggestions (session_id);
CREATE INDEX suggestions_by_task ON suggestions (task_id);

-- The earlier tasks that an accepted suggestion's author was given, and the one that it was not.
CREATE TABLE learning_runs (
    suggestion_id TEXT NOT NULL REFERENCES suggestions (id),
    task_id TEXT NOT NULL REFERENCES learning_tasks (task_id) ON DELETE CASCADE,
    hidden BIGINT NOT NULL,
    PRIMARY KEY (suggestion_id, task_id)
);
CREATE INDEX learning_runs_by_task ON learning_runs (task_id);

-- The suggestion that a component, as kind/name, came from, and the task that wrote it.
CREATE TABLE learned_components (
    component TEXT NOT NULL,
    suggestion_id TEXT NOT NULL REFERENCES suggestions (id),
    task_id TEXT REFERENCES tasks (id) ON DELETE SET NULL,
    PRIMARY KEY (component, suggestion_id)
);
CREATE INDEX learned_components_by_suggestion ON learned_components (suggestion_id);
CREATE INDEX learned_components_by_task ON learned_components (task_id);

-- What `auto` has spent. A task holds all that it may spend until it ends. A row outlasts its session.
CREATE TABLE learning_spending (
    task_id TEXT PRIMARY KEY,
    time_ms BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL
);
CREATE INDEX learning_spending_by_time ON learning_spending (time_ms);
