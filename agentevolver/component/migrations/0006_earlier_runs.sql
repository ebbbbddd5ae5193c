-- 'earlier_run' or 'hidden_run', for a case that was made from a task. NULL for any other.
ALTER TABLE held_out_cases ADD COLUMN run TEXT;
