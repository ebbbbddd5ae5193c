-- In 0.1.0: migration 5.

-- Each config.toml that has been in force, without its secrets. Rows are only ever added.
CREATE TABLE config_snapshots (
    version BIGINT PRIMARY KEY,
    content TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
