-- Times here are microseconds since 1970.

-- A task's claims and the edges that end at it are apart, so that a claim does not rewrite the task.
CREATE TABLE tasks (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE task_claims (
    task INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE task_edges (
    task INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- `task` is an id, since a finding may come before its task. `agent` overrides the record's, so
-- that a merge is one statement.
CREATE TABLE findings (
    number INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    task BLOB NOT NULL,
    note BLOB,
    agent BLOB NOT NULL,
    record TEXT NOT NULL
);

CREATE INDEX findings_by_task ON findings (task, at, number);
CREATE INDEX findings_by_note ON findings (note, at, number) WHERE note IS NOT NULL;

CREATE TABLE finding_tags (
    tag BLOB NOT NULL,
    at INTEGER NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (tag, at, number)
);

CREATE TABLE notes (
    id BLOB PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE note_edges (
    source BLOB NOT NULL,
    target BLOB NOT NULL,
    kind BLOB NOT NULL,
    namespace BLOB NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (source, target, kind, namespace)
);

CREATE INDEX note_edges_by_target ON note_edges (target);

CREATE TABLE note_accesses (
    number INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    note BLOB NOT NULL,
    agent BLOB NOT NULL,
    operation TEXT NOT NULL
);

CREATE INDEX note_accesses_by_time ON note_accesses (at);
CREATE INDEX note_accesses_by_note ON note_accesses (note, at);
CREATE INDEX note_accesses_by_agent ON note_accesses (agent, at);
