-- Times here are microseconds since 1970.

CREATE TABLE journal (
    number INTEGER PRIMARY KEY,
    digest BLOB NOT NULL,
    record TEXT NOT NULL
);

-- A message has the number of its entry in the journal. `given` is its sender's inbox and the id
-- that the sender gave it, if any.
CREATE TABLE messages (
    number INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    given BLOB,
    record TEXT NOT NULL
);

CREATE UNIQUE INDEX messages_by_given ON messages (given) WHERE given IS NOT NULL;

-- What has not been acknowledged. `size` is the message's, so that a page can be cut by bytes.
CREATE TABLE deliveries (
    inbox BLOB NOT NULL,
    number INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (inbox, number)
) WITHOUT ROWID;

CREATE TABLE approvals (
    number INTEGER PRIMARY KEY,
    settled_at INTEGER,
    record TEXT NOT NULL,
    payload TEXT NOT NULL
);

CREATE INDEX approvals_by_time ON approvals (settled_at);

CREATE TABLE switches (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

-- The vault. A secret is sealed under the master key, together with its name and its origin.
CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    sealed BLOB NOT NULL
);

CREATE TABLE health (
    agent TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
