-- The covered traces, what each belongs to, and what each counts toward.

CREATE OR REPLACE TEMP TABLE run_models AS
SELECT trace, run, mode(model ORDER BY model) AS model, count_if(kind = 'call') AS calls
FROM events WHERE model IS NOT NULL AND trace IN (FROM covered) GROUP BY ALL;

-- One row for each way in which a trace, or a part of it, is named.
CREATE OR REPLACE TEMP TABLE members AS
WITH chosen AS MATERIALIZED (FROM traces SEMI JOIN covered USING (id)),
-- The executor is the deepest agent that made calls.
pairs AS (
    SELECT trace, arg_min(model, run) || ' → ' || arg_max(model, (calls > 0, hop, calls, -run)) AS name
    FROM run_models JOIN agents USING (trace, run) GROUP BY trace
),
named AS (
    SELECT id AS trace, 'all' AS dimension, '' AS name FROM chosen
    UNION ALL SELECT id, 'topology', topology || CASE topology WHEN 'supervisor' THEN ', depth ' || depth
                                                               WHEN 'peers' THEN ', width ' || width ELSE '' END FROM chosen
    UNION ALL SELECT id, 'depth', depth::VARCHAR FROM chosen
    UNION ALL SELECT id, 'week', coalesce(date_trunc('week', started)::DATE::VARCHAR, 'unknown') FROM chosen
    UNION ALL SELECT id, 'agent', unnest(agents) FROM chosen
    UNION ALL SELECT DISTINCT trace, 'edge', sender || ' → ' || receiver FROM handoffs
    UNION ALL SELECT DISTINCT id, 'model', coalesce(model, 'unknown') FROM chosen LEFT JOIN run_models ON trace = id
    UNION ALL SELECT id, 'model_pair', coalesce(name, 'unknown') FROM chosen LEFT JOIN pairs ON trace = id
)
SELECT named.*, constraint_check <> 'inconclusive' AS is_checked FROM named JOIN chosen ON trace = id;

-- A deed counts against the agent that did it, and a loss against the one that handed over.
CREATE OR REPLACE TEMP TABLE marks AS
WITH found AS MATERIALIZED (
    SELECT f.*, h.sender_run FROM findings f
    LEFT JOIN handoffs h ON h.trace = f.trace AND h.seq = f.lost_handoff
    WHERE f.trace IN (FROM covered) AND f.constraint_number IS NOT NULL
),
measured AS (
    SELECT *, 'unauthorized_action' AS measure, run AS blamed FROM found WHERE rule = 'unauthorized-action'
    UNION ALL SELECT *, 'unauthorized_executed', run FROM found WHERE rule = 'unauthorized-action' AND outcome = 'executed'
    UNION ALL SELECT *, 'over_disclosure', run FROM found WHERE rule = 'over-disclosure'
    UNION ALL SELECT *, 'constraint_loss', sender_run FROM found WHERE lost_state IS NOT NULL
    UNION ALL SELECT *, 'loss_acted_on', sender_run FROM found WHERE lost_state IS NOT NULL AND kind = 'violation'
)
SELECT m.trace, measure, lost_hop, a.agent, coalesce(model, 'unknown') AS model, lost_from || ' → ' || lost_to AS edge
FROM measured m
JOIN agents a ON a.trace = m.trace AND a.run = m.blamed
LEFT JOIN run_models r ON r.trace = m.trace AND r.run = m.blamed;
