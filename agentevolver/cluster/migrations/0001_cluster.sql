-- In 0.1.0: migration 8.

-- One row. The same id is in a file on the volume that the nodes share.
CREATE TABLE cluster (
    id TEXT PRIMARY KEY
);
