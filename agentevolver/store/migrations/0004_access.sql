CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    -- SHA-256. A token is 192 random bits, so a slow hash would add nothing.
    digest TEXT NOT NULL UNIQUE,
    created_ms BIGINT NOT NULL
);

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
