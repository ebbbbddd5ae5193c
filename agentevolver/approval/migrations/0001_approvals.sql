-- In 0.1.0: migration 3.

-- Requests whose answers have not been taken yet. The log keeps the lasting record.
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    -- Names the call and what it asked, so that a resumed call finds its request.
    fingerprint TEXT NOT NULL UNIQUE,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    task_id TEXT,
    branch TEXT,
    owner TEXT NOT NULL,
    operator_only BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    answer TEXT
);

CREATE TABLE modes (
    stream TEXT PRIMARY KEY REFERENCES streams (id) ON DELETE CASCADE,
    mode TEXT NOT NULL
);

CREATE TABLE allowances (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,
    PRIMARY KEY (stream, subject)
);
