-- A passage is now also a script that a task ran, and is folded without its accents.
ALTER TABLE passages ADD COLUMN task_id TEXT;
-- The number by which SQLite's index knows the row, since VACUUM may change a rowid.
ALTER TABLE passages ADD COLUMN number BIGINT;

-- Sessions whose passages have yet to be made anew from the log, which SQL alone cannot do.
CREATE TABLE unindexed_sessions (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO unindexed_sessions SELECT id FROM sessions;

-- Earlier work that the agents of one session must not find.
CREATE TABLE hidden_tasks (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- No foreign key: a fork may hold a copy of the task after its own session has gone.
    task_id TEXT NOT NULL,
    PRIMARY KEY (session_id, task_id)
);

-- Only on SQLite:

UPDATE passages SET number = rowid;
CREATE UNIQUE INDEX passages_by_number ON passages (number);
CREATE VIRTUAL TABLE passage_index USING fts5 (
    folded, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
INSERT INTO passage_index (rowid, folded) SELECT number, folded FROM passages ORDER BY number;

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    UPDATE passages SET number = (SELECT COALESCE(MAX(number), 0) + 1 FROM passages) WHERE rowid = new.rowid;
    INSERT INTO passage_index (rowid, folded) SELECT number, folded FROM passages WHERE rowid = new.rowid;
END;
CREATE TRIGGER passage_changed AFTER UPDATE OF folded ON passages WHEN old.folded != new.folded BEGIN
    INSERT INTO passage_index (passage_index, rowid, folded) VALUES ('delete', old.number, old.folded);
    INSERT INTO passage_index (rowid, folded) VALUES (new.number, new.folded);
END;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    INSERT INTO passage_index (passage_index, rowid, folded) VALUES ('delete', old.number, old.folded);
END;

-- Only on PostgreSQL:

-- Unlike pg_trgm, this needs no extension and ignores the locale. It gives hashes and not text, because a
-- GIN index keeps its keys after their rows have gone.
CREATE OR REPLACE FUNCTION trigrams_of(words text) RETURNS integer[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 10000 AS $$
    SELECT ARRAY(
        SELECT DISTINCT hashtext(found[1] COLLATE "C")
        FROM generate_series(1, 3) AS start, regexp_matches(substr(words, start), '...', 'g') AS found
    )
$$;
CREATE INDEX passages_by_trigram ON passages USING GIN (trigrams_of(folded)) WITH (gin_pending_list_limit = 256);
