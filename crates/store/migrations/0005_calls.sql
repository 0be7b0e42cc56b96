-- A call has the number of its verdict in the journal. `root` is the first call of its chain, and
-- `task` the first of its A2A task, if it is not that itself. A request or a response that is too
-- large to keep is null. `mark` is how many bytes of those had been kept before the call.
CREATE TABLE calls (
    number INTEGER PRIMARY KEY,
    agent BLOB NOT NULL,
    root INTEGER,
    task INTEGER,
    mark INTEGER NOT NULL,
    record TEXT NOT NULL,
    request BLOB
);

CREATE INDEX calls_by_agent ON calls (agent, number);
CREATE INDEX calls_by_root ON calls (root, number) WHERE root IS NOT NULL;
CREATE INDEX calls_by_task ON calls (task, number) WHERE task IS NOT NULL;

-- Apart from the calls, so that both tables only grow at their ends.
CREATE TABLE outcomes (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    response BLOB
);

-- The calls that have no outcome.
CREATE TABLE open_calls (
    number INTEGER PRIMARY KEY
);

-- `account` and `spender` are JSON lists: a scope and a name, and an agent and its team.
CREATE TABLE balances (
    account TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE tallies (
    day INTEGER NOT NULL,
    spender TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (day, spender)
) WITHOUT ROWID;

-- The balances and tallies that each transaction changed, as they then were. They override the two
-- tables above until they are folded into them.
CREATE TABLE postings (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- A credential's fields are in `secrets`, under its id.
CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
