-- What needs the person.
CREATE TABLE attention (
  id TEXT PRIMARY KEY,
  raiser TEXT, -- a device or a bot; null if this home saw the cause for itself
  ts INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  mailbox TEXT, -- where it is from, if this home raised it
  holder TEXT, -- the token of the client with which it ends
  told TEXT NOT NULL DEFAULT '', -- the devices that were sent it
  calls INTEGER NOT NULL DEFAULT 0,
  called_at INTEGER NOT NULL DEFAULT 0,
  ended INTEGER NOT NULL DEFAULT 0,
  answered_on TEXT, -- a device's name
  raised TEXT -- its JSON, until it ends
);
CREATE INDEX attention_open ON attention (expires) WHERE NOT ended;
