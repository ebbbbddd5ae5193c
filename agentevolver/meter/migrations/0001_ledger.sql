-- What model requests used, summed by the quarter of an hour and by what they were for. It holds no
-- words of a conversation, and outlasts sessions: deleting one must not reset its owner's cap.
-- An empty text is a value that does not apply, or that an earlier release did not record.
CREATE TABLE charges (
    owner TEXT NOT NULL,
    period_ms BIGINT NOT NULL,
    task_id TEXT NOT NULL DEFAULT '',
    purpose TEXT NOT NULL DEFAULT '',
    model TEXT NOT NULL DEFAULT '',
    agent TEXT NOT NULL DEFAULT '',
    component TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL DEFAULT '',
    -- Tasks that ended, in the row that names only an owner and a period.
    tasks BIGINT NOT NULL DEFAULT 0,
    requests BIGINT NOT NULL DEFAULT 0,
    unanswered BIGINT NOT NULL DEFAULT 0,
    estimated BIGINT NOT NULL DEFAULT 0,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    PRIMARY KEY (owner, period_ms, task_id, purpose, model, agent, component, digest)
);
CREATE INDEX charges_by_period ON charges (period_ms);
CREATE INDEX charges_by_task ON charges (task_id);
CREATE INDEX charges_by_version ON charges (component, digest);

-- Requests in flight under a cap, each with the most that it can cost.
CREATE TABLE reservations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    most_usd DOUBLE PRECISION NOT NULL,
    expires_ms BIGINT NOT NULL,
    -- What is charged, as JSON, if the process that made the request is never heard of again.
    if_lost TEXT NOT NULL
);
