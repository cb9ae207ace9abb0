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
