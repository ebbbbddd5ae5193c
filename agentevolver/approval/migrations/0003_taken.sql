-- The fence of the worker that took the answer. The row stays until its task ends, in case that worker dies before acting.
ALTER TABLE approvals ADD COLUMN taken_by BIGINT;
