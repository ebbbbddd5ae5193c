-- The large files of cases and recorded calls, which name them by their hash.
CREATE TABLE case_files (
    id TEXT PRIMARY KEY,
    -- Null until all of it has arrived.
    sha256 TEXT,
    size_bytes BIGINT NOT NULL DEFAULT 0,
    owner TEXT NOT NULL,
    -- Set while only that session's recorded calls need it.
    stream TEXT REFERENCES streams (id) ON DELETE CASCADE,
    -- A case names it, so it is never removed.
    kept BIGINT NOT NULL DEFAULT 0,
    used_ms BIGINT NOT NULL
);
CREATE INDEX case_files_by_hash ON case_files (sha256);
CREATE INDEX case_files_by_stream ON case_files (stream);

CREATE TABLE case_file_chunks (
    file TEXT NOT NULL REFERENCES case_files (id) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    -- In base64.
    data TEXT NOT NULL,
    PRIMARY KEY (file, start)
);

CREATE TABLE recorded_files (
    recorded_call TEXT NOT NULL REFERENCES recorded_calls (id) ON DELETE CASCADE,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (recorded_call, sha256)
);
