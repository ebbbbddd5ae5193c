-- In 0.1.0: migration 6.

-- The interfaces for which the examiner has been asked for cases.
CREATE TABLE examinations (
    component TEXT NOT NULL REFERENCES components (id),
    interface TEXT NOT NULL,
    PRIMARY KEY (component, interface)
);
