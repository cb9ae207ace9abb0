-- The signed logs that this home has verified, of identities and of sealed projects.
CREATE TABLE logs (name TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash TEXT NOT NULL, current_key TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE log_entries (log TEXT NOT NULL, seq INTEGER NOT NULL, hash TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (log, seq));
CREATE TABLE group_keys (log TEXT NOT NULL, pubkey TEXT NOT NULL, secret TEXT NOT NULL, PRIMARY KEY (log, pubkey)) WITHOUT ROWID;

-- What identities' logs add up to. A key that is not here is an identity of one device.
CREATE TABLE devices (
  pubkey TEXT PRIMARY KEY, identity TEXT NOT NULL, name TEXT NOT NULL,
  position INTEGER NOT NULL, -- the oldest has 0
  revoked INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX devices_identity ON devices (identity, position);

-- Which project a name stands for, and how far this home has followed it.
CREATE TABLE project_pins (
  name TEXT PRIMARY KEY, id TEXT NOT NULL, relay TEXT NOT NULL,
  anchor TEXT, -- the start and a trusted head of its log; null if it is readable
  founder TEXT, readable_until INTEGER NOT NULL,
  stamp TEXT, -- the broker's, while nothing more is to be read
  key_due_at INTEGER NOT NULL);
ALTER TABLE members ADD COLUMN owner TEXT; -- a bot's
CREATE INDEX members_identity ON members (listed);

-- News of a member's devices may come by mail or from another relay, while the stamp stays the same.
CREATE TRIGGER log_grown AFTER INSERT ON logs BEGIN
  UPDATE project_pins SET stamp = NULL
  WHERE id = NEW.name OR id IN (SELECT project FROM members WHERE listed = NEW.name);
END;
