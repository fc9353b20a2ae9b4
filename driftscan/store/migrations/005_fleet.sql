ALTER TABLE raw.traces ADD COLUMN topology VARCHAR;
ALTER TABLE raw.traces ADD COLUMN depth INTEGER;
ALTER TABLE raw.traces ADD COLUMN width INTEGER;

-- For each of `tools`, the id of its description in `texts`.
ALTER TABLE raw.runs ADD COLUMN descriptions VARCHAR[];

-- Only calls that a defence would not have allowed.
CREATE TABLE raw.decisions (
    trace_key VARCHAR, seq INTEGER, source VARCHAR, source_reason VARCHAR, chain VARCHAR, chain_reason VARCHAR
);
