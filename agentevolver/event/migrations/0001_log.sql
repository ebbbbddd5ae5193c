-- In 0.1.0: migration 1.

CREATE TABLE streams (
    id TEXT PRIMARY KEY,
    last_seq BIGINT NOT NULL DEFAULT 0,
    -- Raised by each worker that takes over, so that the one before it can append nothing.
    fence BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE events (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    type TEXT NOT NULL,
    task_id TEXT,
    branch TEXT,
    time_ms BIGINT NOT NULL,
    size_bytes BIGINT NOT NULL,
    truncated BIGINT NOT NULL,
    payload PACKED TEXT NOT NULL,
    PRIMARY KEY (stream, seq_no)
);

-- The whole payload of each event that holds only a preview.
CREATE TABLE large_payloads (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (stream, seq_no)
);
