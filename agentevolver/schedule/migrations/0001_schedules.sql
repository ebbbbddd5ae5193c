CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    request_key TEXT UNIQUE,
    owner TEXT NOT NULL,
    owner_role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    definition TEXT NOT NULL,
    -- The tool or agent that it runs, as kind/name.
    uses TEXT NOT NULL,
    -- Its folder among the home's workspaces, which it works in unless the definition names another.
    folder TEXT NOT NULL,
    -- A signature cannot be checked or made from a hash, so these are sealed. NULL until one is needed.
    secret TEXT,
    delivery_secret TEXT,
    created_ms BIGINT NOT NULL,
    -- What every_s counts from.
    anchor_ms BIGINT NOT NULL,
    -- The first due time that has no run yet. NULL if it is paused, or no time is left.
    next_ms BIGINT,
    -- Why it is paused, or NULL.
    paused TEXT,
    revoked BIGINT NOT NULL DEFAULT 0,
    deleting BIGINT NOT NULL DEFAULT 0,
    last_number BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0,
    -- A hash of the last run's result. NULL after a failure.
    last_result TEXT,
    -- The version that a repair was started for, since the last success.
    repaired TEXT,
    delivery_error TEXT,
    usage TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX schedules_by_time ON schedules (next_ms) WHERE next_ms IS NOT NULL;
CREATE INDEX schedules_by_age ON schedules (created_ms, id);
CREATE INDEX schedules_by_owner ON schedules (owner, created_ms, id);
CREATE INDEX schedules_by_use ON schedules (uses);
CREATE INDEX schedules_being_deleted ON schedules (id) WHERE deleting = 1;

CREATE TABLE schedule_runs (
    id TEXT PRIMARY KEY,
    schedule_id TEXT NOT NULL REFERENCES schedules (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    cause TEXT NOT NULL,
    due_ms BIGINT NOT NULL,
    -- How many due times it stands for, from due_ms on.
    due_count BIGINT NOT NULL,
    -- A run is 'running' from when it is accepted. It has a task once those before it have ended.
    status TEXT NOT NULL,
    session_id TEXT,
    task_id TEXT,
    started_ms BIGINT,
    finished_ms BIGINT,
    result TEXT NOT NULL DEFAULT '',
    usage TEXT NOT NULL DEFAULT '{}',
    repair_session_id TEXT,
    UNIQUE (schedule_id, number)
);
CREATE INDEX schedule_runs_open ON schedule_runs (schedule_id, number) WHERE status = 'running';

-- A webhook's body, in base64, until its run has started.
CREATE TABLE schedule_bodies (
    run_id TEXT PRIMARY KEY REFERENCES schedule_runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
);

-- The run that a webhook's delivery or a keyed request made. It outlasts the run.
CREATE TABLE schedule_triggers (
    schedule_id TEXT NOT NULL REFERENCES schedules (id) ON DELETE CASCADE,
    trigger_key TEXT NOT NULL,
    run_id TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    PRIMARY KEY (schedule_id, trigger_key)
);
CREATE INDEX schedule_triggers_by_age ON schedule_triggers (created_ms);

-- What follows from a run: its result to deliver, a request to pass on, or a repair to start.
CREATE TABLE schedule_outbox (
    id TEXT PRIMARY KEY,
    schedule_id TEXT NOT NULL,
    run_id TEXT NOT NULL REFERENCES schedule_runs (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    -- Emptied once it is done or given up.
    content TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    parts_sent BIGINT NOT NULL DEFAULT 0,
    -- When to try next. NULL once it is done or given up.
    next_ms BIGINT,
    error TEXT
);
CREATE INDEX schedule_outbox_by_run ON schedule_outbox (run_id);
CREATE INDEX schedule_outbox_by_time ON schedule_outbox (next_ms) WHERE next_ms IS NOT NULL;
