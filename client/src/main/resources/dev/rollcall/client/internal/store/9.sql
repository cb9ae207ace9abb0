ALTER TABLE outbox ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX inbox_urgent ON inbox (session) WHERE status = 'delivered' AND urgent = 1;

-- A broadcast's id. Each agent of the home has a row for it, under an id of its own.
ALTER TABLE inbox ADD COLUMN broadcast TEXT;
