-- What second authors wrote. `brief` is a hash of the interface and the request that they were given.
CREATE TABLE second_authors (
    component TEXT NOT NULL REFERENCES components (id),
    brief TEXT NOT NULL,
    place BIGINT NOT NULL,
    -- A JSON string.
    source TEXT NOT NULL,
    PRIMARY KEY (component, brief, place)
);

-- The latest version that a person ruled right against the second authors of a brief.
CREATE TABLE cleared_versions (
    component TEXT NOT NULL REFERENCES components (id),
    brief TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES versions (digest),
    PRIMARY KEY (component, brief)
);

-- Where a version's latest check differed from second opinions. One that quotes a call goes with its session.
CREATE TABLE differences (
    digest TEXT NOT NULL REFERENCES versions (digest),
    case_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    component TEXT NOT NULL REFERENCES components (id),
    stream TEXT REFERENCES streams (id) ON DELETE CASCADE,
    record TEXT NOT NULL,
    PRIMARY KEY (digest, case_id)
);
CREATE INDEX differences_by_component ON differences (component);
CREATE INDEX differences_by_stream ON differences (stream);
