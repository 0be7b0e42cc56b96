-- The journal's index. Times are microseconds since 1970.
CREATE TABLE sieves (
    block INTEGER PRIMARY KEY,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    hashes BLOB NOT NULL
);
