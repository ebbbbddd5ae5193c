-- Where each component's events are in the runtime's stream.
CREATE TABLE component_events (
    component TEXT NOT NULL,
    seq_no BIGINT NOT NULL,
    type TEXT NOT NULL,
    PRIMARY KEY (component, seq_no)
);

-- SQL cannot read a packed event. These rows ask the next start to find the earlier ones.
INSERT INTO component_events (component, seq_no, type) SELECT id, 0, '' FROM components;
