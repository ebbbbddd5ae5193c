-- 0.1.0 kept every call that had no session. An upgrade loses nothing, so by default these never expire.
ALTER TABLE streams ADD COLUMN kept_seq BIGINT NOT NULL DEFAULT 0;
UPDATE streams SET kept_seq = last_seq WHERE id = 'runtime';
