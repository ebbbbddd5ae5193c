-- Hosts that all of a person's sessions reach without asking.
CREATE TABLE allowed_hosts (
    owner TEXT NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (owner, host)
);
