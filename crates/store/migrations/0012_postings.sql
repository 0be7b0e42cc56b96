-- No table changes. The numbers in `postings` no longer start again at each fold, and a build that
-- expects them to would put new rows before old ones, and so lose spending. This keeps such a build out.
SELECT 1;
