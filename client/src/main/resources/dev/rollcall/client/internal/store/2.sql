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
  PRIMARY KEY (project, folded)
);
CREATE INDEX members_listed ON members (project, listed);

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
  used_at INTEGER NOT NULL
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
