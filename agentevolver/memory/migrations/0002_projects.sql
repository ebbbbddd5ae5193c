-- A page may now belong to a project, and the terminal shares the dashboard's pages, which have no source.

CREATE TABLE memory_with_projects (
    tenant TEXT NOT NULL,
    owner TEXT NOT NULL,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    -- The project's folder. Empty for what holds everywhere.
    project TEXT NOT NULL DEFAULT '',
    revision BIGINT NOT NULL,
    content TEXT NOT NULL,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    undo_to BIGINT,
    time_ms BIGINT NOT NULL,
    PRIMARY KEY (tenant, owner, agent, source, project, revision)
);

INSERT INTO memory_with_projects
SELECT tenant, owner, agent, source, '', revision, content, action, author, undo_to, time_ms
FROM memory_revisions WHERE source != 'terminal';

-- The terminal's history follows that of the page which it joins.
INSERT INTO memory_with_projects
SELECT tenant, owner, agent, '', '', revision + COALESCE(latest, 0), content, action, author, undo_to, time_ms
FROM memory_revisions LEFT JOIN (
    SELECT tenant, owner, agent, MAX(revision) AS latest FROM memory_revisions
    WHERE source = '' GROUP BY tenant, owner, agent
) AS shared USING (tenant, owner, agent)
WHERE source = 'terminal';

-- Where there were two pages, one more revision holds both. An undo would lose one, so it has none.
WITH pages AS (
    SELECT * FROM memory_revisions WHERE (tenant, owner, agent, source, revision) IN (
        SELECT tenant, owner, agent, source, MAX(revision) FROM memory_revisions
        GROUP BY tenant, owner, agent, source
    )
)
INSERT INTO memory_with_projects
SELECT tenant, owner, agent, '', '', shared.revision + terminal.revision + 1,
    CASE
        WHEN terminal.content IN ('', shared.content) THEN shared.content
        WHEN shared.content = '' THEN terminal.content
        ELSE shared.content || '
' || terminal.content
    END,
    'edited', 'upgrade', NULL,
    CASE WHEN shared.time_ms > terminal.time_ms THEN shared.time_ms ELSE terminal.time_ms END
FROM pages AS shared JOIN pages AS terminal USING (tenant, owner, agent)
WHERE shared.source = '' AND terminal.source = 'terminal';

DROP TABLE memory_revisions;
ALTER TABLE memory_with_projects RENAME TO memory_revisions;
