-- The JSON list of a message's files, with their keys. Null if it has none.
ALTER TABLE inbox ADD COLUMN attachments TEXT;
ALTER TABLE outbox ADD COLUMN attachments TEXT;
CREATE INDEX outbox_attachments ON outbox (outcome) WHERE attachments IS NOT NULL;
