-- The sessions that each person keeps at the top of their list.
CREATE TABLE session_pins (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    pinned_by TEXT NOT NULL,
    PRIMARY KEY (session_id, pinned_by)
);
