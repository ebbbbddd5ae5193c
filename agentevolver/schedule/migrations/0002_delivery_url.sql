-- The whole address, sealed, since its path is often a secret. The definition shows only its host.
ALTER TABLE schedules ADD COLUMN delivery_url TEXT;
