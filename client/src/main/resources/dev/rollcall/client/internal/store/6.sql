ALTER TABLE outbox ADD COLUMN question INTEGER NOT NULL DEFAULT 0;

-- Null unless its sender waits for an answer. Then 'open', 'reminded' or 'closed'.
ALTER TABLE inbox ADD COLUMN question TEXT;
CREATE INDEX inbox_questions ON inbox (session) WHERE question IN ('open', 'reminded');
