-- `catalogue` is null until the server has first listed its tools.
CREATE TABLE servers (
    slug TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    catalogue TEXT
);

-- A tool call has the number of its verdict in the journal. `serving` is the number of the call
-- that its agent was serving.
CREATE TABLE tool_calls (
    number INTEGER PRIMARY KEY,
    agent BLOB,
    serving INTEGER,
    record TEXT NOT NULL
);

CREATE INDEX tool_calls_by_agent ON tool_calls (agent, number);
CREATE INDEX tool_calls_by_call ON tool_calls (serving, number) WHERE serving IS NOT NULL;

CREATE TABLE tool_outcomes (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- Approvals of tool calls that have not been used.
CREATE TABLE passes (
    digest TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
