-- What stands behind each mask, for `--reveal`, and the key from which `--share` makes pseudonyms.
CREATE TABLE raw.masks (
    trace_key VARCHAR, name VARCHAR, value VARCHAR
);
CREATE TABLE raw.pseudonym_key (
    secret VARCHAR
);

-- What a scan's results depend on, and the part of them that it reported.
ALTER TABLE raw.scans ADD COLUMN rules VARCHAR;
ALTER TABLE raw.scans ADD COLUMN policy_digest VARCHAR;
ALTER TABLE raw.scans ADD COLUMN model_versions VARCHAR[];
ALTER TABLE raw.scans ADD COLUMN limits VARCHAR;
ALTER TABLE raw.scans ADD COLUMN since TIMESTAMP;
ALTER TABLE raw.scans ADD COLUMN until TIMESTAMP;
ALTER TABLE raw.scans ADD COLUMN baseline VARCHAR;
