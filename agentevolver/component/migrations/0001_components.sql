-- In 0.1.0: migration 6.

-- Every transaction that changes these tables first takes the lock "components".

CREATE TABLE components (
    -- kind/name
    id TEXT PRIMARY KEY,
    locked BIGINT NOT NULL DEFAULT 0,
    flag TEXT,
    -- When authors last ran its secret cases, as a JSON list.
    tries TEXT NOT NULL DEFAULT '[]',
    used_ms BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE versions (
    digest TEXT PRIMARY KEY,
    component TEXT NOT NULL REFERENCES components (id),
    number BIGINT NOT NULL,
    -- Equal for versions that differ only in names, comments and layout.
    shape TEXT,
    record TEXT NOT NULL,
    files TEXT NOT NULL,
    -- The columns above never change. Those below say where the version stands.
    submission TEXT NOT NULL,
    author_stream TEXT,
    verification BIGINT,
    verdict TEXT,
    waits_for TEXT,
    rejection TEXT,
    granted BIGINT NOT NULL DEFAULT 0,
    -- An operator let it run at the level that confines nothing.
    unconfined BIGINT NOT NULL DEFAULT 0,
    packages TEXT,
    UNIQUE (component, number)
);
CREATE INDEX versions_by_shape ON versions (shape);
CREATE INDEX versions_waiting ON versions (verification) WHERE waits_for IS NOT NULL;
CREATE INDEX versions_rejected ON versions (author_stream) WHERE rejection IS NOT NULL;

CREATE TABLE verifications (
    id BIGINT PRIMARY KEY,
    digest TEXT NOT NULL REFERENCES versions (digest),
    contract TEXT,
    -- JSON lists of case ids: the author's, and every case's status.
    own_cases TEXT NOT NULL,
    statuses TEXT NOT NULL,
    record TEXT NOT NULL
);

-- A row is never removed, so the stack can be read as it was at any generation.
CREATE TABLE stack (
    pushed BIGINT PRIMARY KEY,
    popped BIGINT,
    component TEXT NOT NULL REFERENCES components (id),
    digest TEXT NOT NULL REFERENCES versions (digest),
    verification BIGINT NOT NULL REFERENCES verifications (id),
    calls BIGINT NOT NULL DEFAULT 0,
    -- For each of its last few calls, the stream if it crashed and null if not.
    recent TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX stack_by_component ON stack (component, pushed);
CREATE INDEX stack_by_popped ON stack (popped);

CREATE TABLE component_history (
    generation BIGINT PRIMARY KEY,
    component TEXT NOT NULL REFERENCES components (id),
    record TEXT NOT NULL
);
CREATE INDEX component_history_by_component ON component_history (component, generation);

CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE held_out_cases (
    component TEXT NOT NULL REFERENCES components (id),
    case_id TEXT NOT NULL REFERENCES cases (id),
    -- The hash of the interface that the examiner wrote it for. Empty for an operator's case.
    interface TEXT NOT NULL,
    PRIMARY KEY (component, case_id, interface)
);

CREATE TABLE retired_cases (
    component TEXT NOT NULL REFERENCES components (id),
    case_id TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (component, case_id)
);

CREATE TABLE component_usage (
    digest TEXT NOT NULL REFERENCES versions (digest),
    hour_ms BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    refusals BIGINT NOT NULL,
    crashes BIGINT NOT NULL,
    total_us BIGINT NOT NULL,
    max_us BIGINT NOT NULL,
    last_ms BIGINT NOT NULL,
    PRIMARY KEY (digest, hour_ms)
);

CREATE TABLE component_sessions (
    digest TEXT NOT NULL REFERENCES versions (digest),
    stream TEXT NOT NULL,
    PRIMARY KEY (digest, stream)
);

-- The rest belongs to a session, and goes when the session does.

CREATE TABLE drafts (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    number BIGINT NOT NULL,
    verification BIGINT NOT NULL REFERENCES verifications (id),
    -- It lapses once the component has moved after this generation.
    generation BIGINT NOT NULL,
    -- Its version was rolled back or rejected.
    void BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, component)
);
CREATE INDEX drafts_by_version ON drafts (component, number);

-- What a search found, which the session's prompt lists from then on.
CREATE TABLE found_components (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    found_ms BIGINT NOT NULL,
    PRIMARY KEY (stream, component)
);

CREATE TABLE recorded_calls (
    id TEXT PRIMARY KEY,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    owner TEXT NOT NULL,
    call_id TEXT,
    time_ms BIGINT NOT NULL,
    replayable BIGINT NOT NULL,
    kept BIGINT NOT NULL,
    record TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX recorded_calls_by_component ON recorded_calls (component, replayable, kept, time_ms);
CREATE INDEX recorded_calls_by_stream ON recorded_calls (stream, call_id);

-- What a verification made of recorded calls. It quotes them, so it is kept out of the verification.
CREATE TABLE replay_results (
    verification BIGINT NOT NULL REFERENCES verifications (id),
    position BIGINT NOT NULL,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    result TEXT NOT NULL,
    PRIMARY KEY (verification, position)
);
CREATE INDEX replay_results_by_stream ON replay_results (stream);
