ALTER TABLE deliveries RENAME TO deliveries_by_inbox;

-- What has not been acknowledged. In this order a new row goes on the last page, whichever inbox
-- it is for. Each server keeps the rows by inbox in memory.
CREATE TABLE deliveries (
    number INTEGER NOT NULL,
    inbox BLOB NOT NULL,
    CONSTRAINT deliveries_in_order PRIMARY KEY (number, inbox)
) WITHOUT ROWID;

INSERT INTO deliveries SELECT number, inbox FROM deliveries_by_inbox ORDER BY number, inbox;
DROP TABLE deliveries_by_inbox;
