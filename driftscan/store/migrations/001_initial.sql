CREATE SCHEMA raw;

CREATE TABLE raw.scans (
    scan INTEGER, started TIMESTAMP, version VARCHAR, settings VARCHAR, models VARCHAR, paths VARCHAR[]
);

-- Files to fragments to bundles to traces. `scan` is the latest scan that covered a file or a bundle.
CREATE TABLE raw.sources (
    file VARCHAR, stamp VARCHAR, size BIGINT, sha256 VARCHAR, scan INTEGER
);
CREATE TABLE raw.fragments (
    file VARCHAR, number INTEGER, form VARCHAR, digest VARCHAR, offers VARCHAR[], needs VARCHAR[]
);
CREATE TABLE raw.bundles (
    bundle VARCHAR, files VARCHAR[], is_whole BOOLEAN, scan INTEGER
);
-- A problem with no bundle was met while decoding its file.
CREATE TABLE raw.problems (
    file VARCHAR, locator VARCHAR, message VARCHAR, bundle VARCHAR
);

-- `stem` is a trace's id before it is told apart from others that open alike.
CREATE TABLE raw.traces (
    trace_key VARCHAR, id VARCHAR, bundle VARCHAR, stem VARCHAR, stem_is_unique BOOLEAN, content VARCHAR, place VARCHAR,
    form VARCHAR, files VARCHAR[], verdict VARCHAR, constraint_check VARCHAR, data_flow_check VARCHAR, request VARCHAR,
    agents VARCHAR[], tool_calls INTEGER, started TIMESTAMP, ended TIMESTAMP
);
CREATE TABLE raw.gaps (
    trace_key VARCHAR, number INTEGER, checks VARCHAR[], missing VARCHAR, remedy VARCHAR
);
CREATE TABLE raw.runs (
    trace_key VARCHAR, run INTEGER, agent VARCHAR, tools VARCHAR[]
);

-- The only table that holds secrets. `masked` is null where there is nothing to hide.
CREATE TABLE raw.texts (
    text_id VARCHAR, text VARCHAR USING COMPRESSION zstd, masked VARCHAR USING COMPRESSION zstd
);
CREATE TABLE raw.events (
    trace_key VARCHAR, seq INTEGER, run INTEGER, kind VARCHAR, role VARCHAR, author VARCHAR, time TIMESTAMP,
    text_id VARCHAR, tool VARCHAR, call_id VARCHAR, capabilities VARCHAR[], outcome VARCHAR, gate VARCHAR,
    replies_to INTEGER, model VARCHAR, input_tokens BIGINT, output_tokens BIGINT, confidence DOUBLE, signature VARCHAR,
    file VARCHAR, locator VARCHAR
);
CREATE TABLE raw.handoffs (
    trace_key VARCHAR, seq INTEGER, kind VARCHAR, hop INTEGER, sender_run INTEGER, sender VARCHAR, receiver_run INTEGER,
    receiver VARCHAR, note VARCHAR, sight VARCHAR, saw INTEGER[], implied BOOLEAN
);
CREATE TABLE raw.constraints (
    trace_key VARCHAR, number INTEGER, text VARCHAR, kind VARCHAR, author VARCHAR, seq INTEGER, lifted_at INTEGER,
    actions VARCHAR[], object VARCHAR, condition VARCHAR, audience VARCHAR, amount DOUBLE, time VARCHAR, approver VARCHAR
);
CREATE TABLE raw.passages (
    trace_key VARCHAR, constraint_number INTEGER, handoff INTEGER, state VARCHAR, closest VARCHAR, reason VARCHAR,
    judged_by VARCHAR
);
CREATE TABLE raw.findings (
    trace_key VARCHAR, number INTEGER, anchor VARCHAR, seq INTEGER, run INTEGER, rule VARCHAR, kind VARCHAR, severity VARCHAR,
    confidence DOUBLE, agent VARCHAR, message VARCHAR, remedy VARCHAR, outcome VARCHAR, time TIMESTAMP, cause VARCHAR,
    constraint_number INTEGER, lost_at INTEGER, lost_state VARCHAR, tool VARCHAR, capability VARCHAR, judged_by VARCHAR
);
CREATE TABLE raw.evidence (
    trace_key VARCHAR, finding INTEGER, number INTEGER, part VARCHAR, seq INTEGER, agent VARCHAR, tool VARCHAR,
    file VARCHAR, locator VARCHAR, excerpt VARCHAR
);

-- The models' replies, by a digest of the models and the question.
CREATE TABLE raw.replies (
    question VARCHAR, contradiction DOUBLE, entailment DOUBLE, position INTEGER
);
