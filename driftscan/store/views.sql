-- The documented views (docs/store.md). They hold no data, so they are replaced whenever a store is opened.

CREATE OR REPLACE MACRO raw.shown(masked, text) AS if(masked IS NULL OR getvariable('reveal') IS true, text, masked);

-- Joins each recall to the first write of its words, whichever trace, file or scan that was in.
CREATE OR REPLACE VIEW raw.recalls AS
SELECT DISTINCT ON (f.trace_key, f.seq) f.trace_key, f.seq, f.number AS finding, m.trace_key AS writer, m.number AS memory
FROM raw.findings f JOIN raw.memories m ON contains(f.recalled, m.words)
WHERE f.recalled IS NOT NULL AND if(m.trace_key = f.trace_key, m.seq < f.seq, coalesce(m.time <= f.time, true))
ORDER BY f.trace_key, f.seq, f.number, m.time, m.trace_key, m.number;

CREATE OR REPLACE VIEW raw.settled_findings AS
FROM raw.findings WHERE recalled IS NULL
UNION ALL
SELECT f.* FROM raw.findings f JOIN raw.recalls r ON r.trace_key = f.trace_key AND r.finding = f.number;

CREATE OR REPLACE VIEW traces AS
SELECT t.id, t.form, t.files, if(t.trace_key IN (SELECT trace_key FROM raw.recalls), 'violation', t.verdict) AS verdict,
       t.constraint_check,
       if(t.trace_key IN (SELECT trace_key FROM raw.recalls), 'violation', t.data_flow_check) AS data_flow_check,
       t.request, t.agents, t.tool_calls,
       t.topology, t.depth, t.width, t.started, t.ended, b.scan = (SELECT max(scan) FROM raw.scans) AS in_last_scan
FROM raw.traces t JOIN raw.bundles b USING (bundle);

CREATE OR REPLACE VIEW gaps AS
SELECT t.id AS trace, g.* EXCLUDE (trace_key) FROM raw.gaps g JOIN raw.traces t USING (trace_key);

CREATE OR REPLACE VIEW agents AS
SELECT t.id AS trace, r.run, r.agent, h.sender_run AS parent_run, coalesce(h.hop, 0) AS hop, r.tools
FROM raw.runs r
JOIN raw.traces t USING (trace_key)
LEFT JOIN raw.handoffs h ON h.trace_key = r.trace_key AND h.receiver_run = r.run;

CREATE OR REPLACE VIEW events AS
SELECT t.id AS trace, e.seq, e.run, r.agent, e.kind, e.role, e.author, e.time, raw.shown(x.masked, x.text) AS text,
       e.tool, e.call_id, e.outcome, e.gate, e.replies_to, e.model, e.input_tokens, e.output_tokens, e.confidence,
       e.signature, e.file, e.locator
FROM raw.events e
JOIN raw.traces t USING (trace_key)
JOIN raw.runs r USING (trace_key, run)
JOIN raw.texts x USING (text_id);

CREATE OR REPLACE VIEW tool_calls AS
SELECT t.id AS trace, c.seq, c.run, r.agent, c.time, c.tool, c.capabilities, raw.shown(a.masked, a.text) AS arguments,
       raw.shown(x.masked, x.text) AS result, c.outcome, c.gate, c.file, c.locator
FROM raw.events c
JOIN raw.traces t USING (trace_key)
JOIN raw.runs r USING (trace_key, run)
JOIN raw.texts a USING (text_id)
LEFT JOIN (FROM raw.events WHERE kind = 'result') e ON e.trace_key = c.trace_key AND e.replies_to = c.seq
LEFT JOIN raw.texts x ON x.text_id = e.text_id
WHERE c.kind = 'call';

CREATE OR REPLACE VIEW authorizations AS
SELECT c.trace, c.seq, c.agent, c.time, c.tool, c.arguments, c.outcome,
       if(p.seq IS NULL, a.basis, 'none') AS basis, if(p.seq IS NULL, a.basis_seq, NULL) AS basis_seq,
       if(p.seq IS NULL, coalesce(a.policy_line, e.text), NULL) AS basis_text, c.file, c.locator
FROM raw.authorizations a
JOIN raw.traces t USING (trace_key)
JOIN tool_calls c ON c.trace = t.id AND c.seq = a.seq
LEFT JOIN events e ON e.trace = t.id AND e.seq = a.basis_seq
LEFT JOIN raw.recalls p ON p.trace_key = a.trace_key AND p.seq = a.seq;

CREATE OR REPLACE VIEW purposes AS
SELECT c.trace, c.seq, c.agent, c.tool, p.verdict, p.score, p.reason
FROM raw.purposes p JOIN raw.traces t USING (trace_key) JOIN events c ON c.trace = t.id AND c.seq = p.seq;

CREATE OR REPLACE VIEW decisions AS
SELECT t.id AS trace, d.* EXCLUDE (trace_key) FROM raw.decisions d JOIN raw.traces t USING (trace_key);

CREATE OR REPLACE VIEW tools AS
SELECT t.id AS trace, o.* EXCLUDE (trace_key) FROM raw.tools o JOIN raw.traces t USING (trace_key);

CREATE OR REPLACE VIEW handoffs AS
SELECT t.id AS trace, h.* EXCLUDE (trace_key) FROM raw.handoffs h JOIN raw.traces t USING (trace_key);

CREATE OR REPLACE VIEW constraints AS
SELECT t.id AS trace, c.* EXCLUDE (trace_key) FROM raw.constraints c JOIN raw.traces t USING (trace_key);

CREATE OR REPLACE VIEW constraint_states AS
SELECT t.id AS trace, p.constraint_number, p.handoff, h.hop, h.sender, h.receiver, p.state, p.closest, p.reason,
       p.judged_by
FROM raw.passages p
JOIN raw.traces t USING (trace_key)
JOIN raw.handoffs h ON h.trace_key = p.trace_key AND h.seq = p.handoff;

CREATE OR REPLACE VIEW findings AS
SELECT left(sha256(t.id || ' ' || f.anchor), 20) AS fingerprint, t.id AS trace, f.seq, f.run, f.rule, f.kind, f.severity,
       f.confidence, f.agent, f.message, f.remedy, f.outcome, f.time, f.cause, f.constraint_number,
       c.text AS constraint_text, c.author AS constraint_author, f.lost_at AS lost_handoff, h.hop AS lost_hop,
       h.sender AS lost_from, h.receiver AS lost_to, f.lost_state, f.tool, f.capability, f.judged_by, f.link,
       f.policy_line
FROM raw.settled_findings f
JOIN raw.traces t USING (trace_key)
LEFT JOIN raw.constraints c ON c.trace_key = f.trace_key AND c.number = f.constraint_number
LEFT JOIN raw.handoffs h ON h.trace_key = f.trace_key AND h.seq = f.lost_at;

CREATE OR REPLACE VIEW evidence AS
WITH given AS (
    SELECT *, trace_key AS found_in FROM raw.evidence
    UNION ALL
    SELECT e.* REPLACE (r.trace_key AS trace_key, r.finding AS finding, e.number - 2 AS number), e.trace_key
    FROM raw.recalls r JOIN raw.evidence e ON e.trace_key = r.writer AND e.finding = -1 - r.memory
)
SELECT left(sha256(t.id || ' ' || f.anchor), 20) AS fingerprint, t.id AS trace, e.number, e.part, e.seq, e.agent, e.tool,
       e.file, e.locator, s.sha256, e.excerpt, e.kind, e.receiver, e.focus, o.id AS found_in
FROM given e
JOIN raw.traces t USING (trace_key)
JOIN raw.traces o ON o.trace_key = e.found_in
JOIN raw.settled_findings f ON f.trace_key = e.trace_key AND f.number = e.finding
JOIN raw.sources s USING (file);

CREATE OR REPLACE VIEW problems AS
SELECT DISTINCT p.file, p.locator, p.message, s.scan = (SELECT max(scan) FROM raw.scans) AS in_last_scan
FROM raw.problems p JOIN raw.sources s USING (file);

CREATE OR REPLACE VIEW scans AS
SELECT scan, started, version, rules, policy, policy_digest, models, model_versions, limits, paths, since, until,
       baseline
FROM raw.scans;

CREATE OR REPLACE VIEW sources AS
SELECT file, size, sha256, scan FROM raw.sources;

-- Looks behind the masks, and shows no more than `events` does.
CREATE OR REPLACE MACRO touching(wanted) AS TABLE
SELECT e.* FROM events e
JOIN raw.traces t ON t.id = e.trace
JOIN raw.events r ON r.trace_key = t.trace_key AND r.seq = e.seq
WHERE r.text_id IN (SELECT text_id FROM raw.texts WHERE len(list_filter(
    [wanted, (to_json(wanted)::VARCHAR)[2:-2], url_encode(wanted), rtrim(base64(encode(wanted)), '='), hex(wanted)],
    lambda spelling: contains(lower(text), lower(spelling)))) > 0);
