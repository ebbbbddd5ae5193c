-- The case repeats a recorded call that failed for someone other than its author.
ALTER TABLE cases ADD COLUMN quotes_call BIGINT NOT NULL DEFAULT 0;
