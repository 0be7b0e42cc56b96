CREATE TABLE missions (
    id INTEGER PRIMARY KEY,
    is_active INTEGER NOT NULL,
    record TEXT NOT NULL
);

CREATE INDEX missions_active ON missions (id) WHERE is_active = 1;

CREATE TABLE mission_tasks (
    mission INTEGER NOT NULL,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (mission, number)
);

-- `number` is that of the line's event.
CREATE TABLE mission_log (
    mission INTEGER NOT NULL,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (mission, number)
);

-- The files that a task has changed. Under the task -1 are those of all the tasks that are done.
CREATE TABLE mission_files (
    mission INTEGER NOT NULL,
    task INTEGER NOT NULL,
    path BLOB NOT NULL,
    size INTEGER NOT NULL,
    is_deleted INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (mission, task, path)
);

CREATE TABLE memories (
    number INTEGER PRIMARY KEY,
    scope BLOB NOT NULL,
    record TEXT NOT NULL
);

CREATE INDEX memories_by_scope ON memories (scope, number);
