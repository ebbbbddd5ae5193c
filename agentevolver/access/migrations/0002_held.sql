-- Set for a token that came back with a backup, until someone confirms that it was not revoked since.
ALTER TABLE tokens ADD COLUMN held BIGINT NOT NULL DEFAULT 0;
