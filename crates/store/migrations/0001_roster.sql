-- Written for SQLite. For PostgreSQL, the two type names that differ are replaced as it is run.
-- Times are milliseconds since 1970. Each `record`, `card`, `settings` and `body` is JSON.

-- An id is free text and may hold a zero byte, which PostgreSQL refuses in text.
CREATE TABLE agents (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    record TEXT NOT NULL
);

-- The card in force. It is apart from the agent so that a heartbeat does not rewrite it.
CREATE TABLE cards (
    agent INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- Flushed in batches. It is narrow so that a flush touches few pages.
CREATE TABLE last_seen (
    agent INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
);

CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    record TEXT NOT NULL
);

-- `subject` is the primary key of the row that changed, so that a follower can load it again.
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    epoch INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL
);

-- Revisions never change. Each lists the cards that differ from the one before; a null is a removal.
CREATE TABLE revisions (
    number INTEGER PRIMARY KEY,
    applied_at INTEGER NOT NULL,
    settings TEXT NOT NULL
);

CREATE TABLE revision_cards (
    revision INTEGER NOT NULL,
    agent_id BLOB NOT NULL,
    card TEXT,
    PRIMARY KEY (revision, agent_id)
);

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
);

-- Replies to requests that carried an idempotency key, encrypted under the caller's own secret.
CREATE TABLE replies (
    slot BLOB PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    sealed BLOB NOT NULL
);

CREATE INDEX replies_by_expiry ON replies (expires_at);
