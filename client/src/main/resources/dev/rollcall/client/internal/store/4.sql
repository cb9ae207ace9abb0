ALTER TABLE inbox ADD COLUMN receipts TEXT; -- where its sender takes them; null for home

-- Single values that the home remembers of itself.
CREATE TABLE remembered (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The receipts' mailboxes of the homes that this one was copied from or to.
CREATE TABLE copies (mailbox TEXT PRIMARY KEY, noticed_at INTEGER NOT NULL) WITHOUT ROWID;
