-- A flow's document is in `texts`, and its agent's card says which are its draft and published ones.
CREATE TABLE flow_versions (
    agent TEXT NOT NULL,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (agent, number)
);

-- The steps of a built-in agent's call, under that call's number.
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- The runs that wait for an approval, under the numbers of the calls that paused.
CREATE TABLE pauses (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    progress TEXT NOT NULL
);

-- What built-in agents remember of each session. It is dropped with its latest call.
CREATE TABLE conversations (
    id BLOB PRIMARY KEY,
    latest INTEGER NOT NULL,
    record TEXT NOT NULL
);

CREATE INDEX conversations_by_latest ON conversations (latest);
