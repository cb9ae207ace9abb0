-- A sent text is sealed each time that it goes out, so the queue only names it and its sender.
UPDATE transit SET payload = id || (payload ->> 'from')
WHERE id IN (SELECT id FROM outbox WHERE text IS NOT NULL);

-- Texts stand apart, since SQLite writes a whole row anew each time that its status changes.
CREATE TABLE inbox_texts (seq INTEGER PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO inbox_texts (seq, text) SELECT seq, text FROM inbox WHERE text IS NOT NULL;
ALTER TABLE inbox DROP COLUMN text;
CREATE TRIGGER inbox_deleted AFTER DELETE ON inbox BEGIN
  DELETE FROM inbox_texts WHERE seq = OLD.seq;
END;

CREATE TABLE outbox_texts (seq INTEGER PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO outbox_texts (seq, text) SELECT seq, text FROM outbox WHERE text IS NOT NULL;
ALTER TABLE outbox DROP COLUMN text;
CREATE TRIGGER outbox_deleted AFTER DELETE ON outbox BEGIN
  DELETE FROM outbox_texts WHERE seq = OLD.seq;
END;
