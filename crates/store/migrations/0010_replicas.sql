-- One row for each transaction of a replica that changed what is kept in memory. `record` tells the
-- others what the event log does not. If it is null, they load that again.
CREATE TABLE commits (
    number INTEGER PRIMARY KEY,
    epoch INTEGER NOT NULL,
    record TEXT
);

-- It has one row: the servers that are running, and what they agree on.
CREATE TABLE cluster (
    number INTEGER PRIMARY KEY,
    record TEXT NOT NULL
);

-- Each replica keeps raising its own count, outside any transaction.
CREATE TABLE beacons (
    replica INTEGER PRIMARY KEY,
    count INTEGER NOT NULL
);

-- The epoch of the server that runs the call.
ALTER TABLE open_calls ADD COLUMN owner INTEGER NOT NULL DEFAULT 0;
-- Its answer and its steps so far, for the other replicas to show.
ALTER TABLE open_calls ADD COLUMN reply BLOB;
ALTER TABLE open_calls ADD COLUMN run TEXT;

-- The digest of what a file held when a mission's task last read it.
CREATE TABLE mission_reads (
    mission INTEGER NOT NULL,
    task INTEGER NOT NULL,
    path BLOB NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (mission, task, path)
);
