-- Large columns come last, so that reading the others never follows overflow pages.

CREATE TABLE outbox (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  replaces TEXT, -- the first message of its family
  session TEXT NOT NULL,
  recipient TEXT NOT NULL,
  kind TEXT NOT NULL,
  in_reply_to TEXT,
  ts INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  outcome TEXT, -- read, expired or rejected; until then the stage in transit is the status
  reason TEXT,
  replaced_by TEXT,
  label TEXT, -- what a higher layer calls the recipient
  text TEXT
);
CREATE INDEX outbox_replacements ON outbox (replaces) WHERE replaces IS NOT NULL;

CREATE TABLE transit (
  turn INTEGER PRIMARY KEY AUTOINCREMENT,
  first_turn INTEGER, -- null until it is sent again
  id TEXT NOT NULL UNIQUE,
  recipient TEXT NOT NULL,
  stage TEXT NOT NULL, -- pending, bus_accepted or delivered; or receipt
  expires INTEGER NOT NULL,
  queued_at INTEGER NOT NULL,
  probes INTEGER NOT NULL DEFAULT 0,
  probe INTEGER NOT NULL DEFAULT 0,
  payload TEXT NOT NULL
);
CREATE INDEX transit_recipient ON transit (recipient, stage);
CREATE INDEX transit_expiry ON transit (expires);

CREATE TABLE inbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  replaces TEXT, -- the first message of its family
  sender_key TEXT NOT NULL,
  sender_session TEXT NOT NULL,
  peer TEXT NOT NULL,
  session TEXT NOT NULL,
  kind TEXT NOT NULL,
  in_reply_to TEXT,
  ts INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  received_at INTEGER NOT NULL,
  status TEXT NOT NULL, -- delivered, read or rejected
  reason TEXT,
  reader TEXT, -- the token of the client that is handing it over
  handed INTEGER NOT NULL DEFAULT 0, -- the reader is done; status and indexes follow in bulk
  owed INTEGER NOT NULL, -- whether the sender has yet to be told the status
  text TEXT,
  UNIQUE (id, sender_key)
);
CREATE INDEX inbox_replacements ON inbox (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX inbox_unread ON inbox (session) WHERE status = 'delivered';
CREATE INDEX inbox_reserved ON inbox (reader) WHERE reader IS NOT NULL;
CREATE INDEX inbox_owed ON inbox (seq) WHERE owed;

CREATE TABLE conversations (
  session TEXT NOT NULL,
  peer_key TEXT NOT NULL,
  remembered TEXT,
  said_goodbye INTEGER NOT NULL DEFAULT 0,
  last_exchanged TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (session, peer_key)
);

CREATE TABLE announcers (
  session TEXT NOT NULL,
  token TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (session, token)
);

CREATE TABLE relays (
  url TEXT PRIMARY KEY,
  started_by INTEGER NOT NULL DEFAULT 0,
  run INTEGER NOT NULL DEFAULT 0,
  sent_through INTEGER NOT NULL DEFAULT 0,
  silent_at INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE pair_offers (id TEXT PRIMARY KEY, alias TEXT);

CREATE TABLE tidied (at INTEGER NOT NULL);
INSERT INTO tidied (at) VALUES (0);
