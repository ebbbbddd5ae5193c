-- In 0.1.0: migration 4.

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    -- SHA-256. A token is 192 random bits, so a slow hash would add nothing.
    digest TEXT NOT NULL UNIQUE,
    created_ms BIGINT NOT NULL
);
