-- In 0.1.0: migration 4.

-- One row for each command sent with an idempotency key.
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    -- Null while the command runs, and for ever if the server died meanwhile.
    result TEXT,
    -- An answer may quote its session, so it goes when the session does.
    stream TEXT REFERENCES streams (id) ON DELETE CASCADE
);

CREATE INDEX receipts_by_age ON receipts (created_ms);
CREATE INDEX receipts_by_stream ON receipts (stream);
