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

-- What mail has gained. A list of attachments is JSON, with their keys.
ALTER TABLE outbox ADD COLUMN question INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN attachments TEXT;
CREATE INDEX outbox_attachments ON outbox (outcome) WHERE attachments IS NOT NULL;

ALTER TABLE inbox ADD COLUMN receipts TEXT; -- where its sender takes them; null for home
ALTER TABLE inbox ADD COLUMN question TEXT; -- open, reminded or closed, if it is one
ALTER TABLE inbox ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN attachments TEXT;
ALTER TABLE inbox ADD COLUMN broadcast TEXT; -- its id; each agent's row has another
CREATE INDEX inbox_questions ON inbox (session) WHERE question IN ('open', 'reminded');
CREATE INDEX inbox_urgent ON inbox (session) WHERE status = 'delivered' AND urgent = 1;

-- Contacts. Peers are in peers.json, which people edit.
CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  relay TEXT -- where it was last found
);

CREATE TABLE members (
  project TEXT NOT NULL,
  folded TEXT NOT NULL,
  name TEXT NOT NULL,
  identity TEXT NOT NULL, -- the key that this home first saw, or that a person trusted since
  listed TEXT, -- the key that the project last gave; null once it gave none
  owner TEXT, -- a bot's
  PRIMARY KEY (project, folded)
);
CREATE INDEX members_listed ON members (project, listed);
CREATE INDEX members_identity ON members (listed);

CREATE TABLE agents (
  address TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  joined INTEGER NOT NULL DEFAULT 0, -- it is this home's, so the members may write to it
  written_to INTEGER NOT NULL DEFAULT 0, -- so it may answer any of this home's sessions
  PRIMARY KEY (address, project)
);
CREATE UNIQUE INDEX agents_name ON agents (project, name) WHERE NOT joined;

-- Mail that the relay has dropped, and that cannot be judged yet.
CREATE TABLE held (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  sender TEXT NOT NULL,
  session TEXT NOT NULL,
  kinds_needed INTEGER NOT NULL, -- how many kinds of content a release must know to read it
  received_at INTEGER NOT NULL,
  payload TEXT NOT NULL,
  UNIQUE (id, sender)
);

CREATE TABLE handles (
  session TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  project_id TEXT NOT NULL,
  agent TEXT NOT NULL,
  address TEXT NOT NULL,
  secret TEXT NOT NULL,
  relay TEXT NOT NULL,
  used_at INTEGER NOT NULL,
  database TEXT -- the broker's, when the handle last worked
);

-- What a project's unread notices in the inbox are about.
CREATE TABLE news (
  seq INTEGER PRIMARY KEY, -- as in inbox
  reason TEXT NOT NULL, -- mail, request or result
  ended_wait INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX news_offers ON news (seq) WHERE reason = 'request';
INSERT INTO news (seq, reason)
  SELECT seq, 'request' FROM inbox
  WHERE status = 'delivered' AND kind = 'notice' AND substr(id, 1, 16) = substr(in_reply_to, 1, 16);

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

-- News of a member's devices may come by mail or from another relay, while the stamp stays the same.
CREATE TRIGGER log_grown AFTER INSERT ON logs BEGIN
  UPDATE project_pins SET stamp = NULL
  WHERE id = NEW.name OR id IN (SELECT project FROM members WHERE listed = NEW.name);
END;

-- Single values that the home remembers of itself.
CREATE TABLE remembered (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The receipts' mailboxes of the homes that this one was copied from or to.
CREATE TABLE copies (mailbox TEXT PRIMARY KEY, noticed_at INTEGER NOT NULL) WITHOUT ROWID;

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

-- Calls that must do nothing new if they are repeated before their answer has come.
CREATE TABLE unanswered (
  subject TEXT NOT NULL, -- who asked for what
  token TEXT NOT NULL, -- by which the broker knows a repetition
  answer TEXT,
  ts INTEGER NOT NULL,
  PRIMARY KEY (subject, token)
) WITHOUT ROWID;
CREATE INDEX unanswered_open ON unanswered (subject, answer);
CREATE INDEX unanswered_age ON unanswered (ts);

-- Sessions that left a project, and so do not act as their member unasked.
CREATE TABLE left_project (session TEXT PRIMARY KEY, ts INTEGER NOT NULL) WITHOUT ROWID;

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
