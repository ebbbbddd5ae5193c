-- Spending is the meter's from here on. These sums say nothing of model, agent or purpose.
INSERT INTO charges (
    owner, period_ms, tasks, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd
)
SELECT owner, period_ms, tasks, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd
FROM spending;
DROP TABLE spending;

-- What a running task has used so far is only in its log. The next start hands that to the meter.
ALTER TABLE tasks ADD COLUMN unmetered BIGINT NOT NULL DEFAULT 0;
UPDATE tasks SET unmetered = 1 WHERE status = 'running';
