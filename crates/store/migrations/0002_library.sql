-- Prompts, skills' bodies and avatars, each under its SHA-256. Revisions refer to them, so they stay.
CREATE TABLE texts (
    id BLOB PRIMARY KEY,
    body BLOB NOT NULL
);

-- The agents that wait off the roster, and the skills. It changes only with a revision.
CREATE TABLE library (
    kind TEXT NOT NULL,
    id BLOB NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (kind, id)
);

-- Only a cache, under the digest of the model's name and the text.
CREATE TABLE embeddings (
    digest BLOB PRIMARY KEY,
    vector BLOB NOT NULL
);
