-- The replies to reads that an author's own case sent, which answer that case from then on.
CREATE TABLE kept_reads (
    component TEXT NOT NULL REFERENCES components (id),
    case_id TEXT NOT NULL REFERENCES cases (id),
    author TEXT NOT NULL,
    time_ms BIGINT NOT NULL,
    exchanges TEXT NOT NULL,
    PRIMARY KEY (component, case_id, author)
);
