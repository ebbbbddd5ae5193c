-- The migrations that came from outside this package. With their text, a copy to PostgreSQL can make their
-- tables even if the package that brought them has gone.
CREATE TABLE added_migrations (
    module TEXT NOT NULL,
    number BIGINT NOT NULL,
    script TEXT NOT NULL,
    PRIMARY KEY (module, number)
);
