-- What the gateways of a cluster share of their limits. One gateway alone keeps these in memory.
CREATE TABLE rate_allowances (
    name TEXT NOT NULL,
    period_s BIGINT NOT NULL,
    -- When it will have refilled, in seconds since the epoch.
    full_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (name, period_s)
);

CREATE TABLE connection_counts (
    name TEXT NOT NULL,
    gateway TEXT NOT NULL,
    connections BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    PRIMARY KEY (name, gateway)
);
