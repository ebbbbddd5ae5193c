-- In 0.1.0: migration 7.

-- Each row is a whole page. A scope's page is its highest revision.
CREATE TABLE memory_revisions (
    tenant TEXT NOT NULL,
    owner TEXT NOT NULL,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    revision BIGINT NOT NULL,
    content TEXT NOT NULL,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    -- The revision that an undo brings back: 0 for the empty page, NULL if there is none.
    undo_to BIGINT,
    time_ms BIGINT NOT NULL,
    PRIMARY KEY (tenant, owner, agent, source, revision)
);

-- How far each session has been read for facts, on behalf of each agent.
CREATE TABLE memory_cursors (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    agent TEXT NOT NULL,
    seq_no BIGINT NOT NULL,
    PRIMARY KEY (stream, agent)
);
