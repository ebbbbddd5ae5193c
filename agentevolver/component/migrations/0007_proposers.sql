-- The user who last proposed a version, so that their other sessions can find it while it waits.
ALTER TABLE versions ADD COLUMN proposer TEXT;
CREATE INDEX versions_by_proposer ON versions (proposer, verification) WHERE waits_for = 'promotion';

-- Only on SQLite:

UPDATE versions SET proposer = json_extract(submission, '$.author.name');

-- Only on PostgreSQL:

-- It refuses to read JSON that has an escaped NUL anywhere, such as in the reason.
UPDATE versions SET proposer = REPLACE(submission, '\u0000', '\u0020')::json -> 'author' ->> 'name';
