ALTER TABLE handles ADD COLUMN database TEXT; -- the broker's, when the handle last worked

-- Requests that an agent of this home posted, and of whose end it has not heard.
CREATE TABLE awaited (
  seq INTEGER PRIMARY KEY,
  mailbox TEXT NOT NULL,
  id TEXT NOT NULL,
  expires INTEGER NOT NULL,
  start TEXT NOT NULL, -- of its text
  UNIQUE (id, mailbox)
);
CREATE INDEX awaited_mailbox ON awaited (mailbox);
CREATE INDEX awaited_expiry ON awaited (expires);
