-- In 0.1.0: migration 8.

-- The last transaction of each writing thread, which settles a commit that PostgreSQL never answered.
CREATE TABLE commits (
    writer TEXT PRIMARY KEY,
    number BIGINT NOT NULL,
    time_ms BIGINT NOT NULL
);
