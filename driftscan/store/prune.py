"""Removes old traces, and all that only they needed."""

from datetime import datetime

from driftscan.store.database import Database
from driftscan.store.update import PER_TRACE, UNUSED_TEXTS

# A trace with no times is as old as the last scan that covered it.
_OLD = """
CREATE TEMP TABLE old AS
SELECT trace_key, bundle FROM raw.traces t JOIN raw.bundles USING (bundle) JOIN raw.scans s USING (scan)
WHERE coalesce(t.ended, s.started) < ?
"""
# A bundle that lacks a trace is built again by a scan of its files, so that pruning never makes a scan look clean.
_LEFTOVERS = f"""
UPDATE raw.bundles SET is_whole = false WHERE bundle IN (SELECT bundle FROM old);
CREATE TEMP TABLE emptied AS
FROM raw.bundles WHERE bundle IN (SELECT bundle FROM old) AND bundle NOT IN (SELECT bundle FROM raw.traces);
DELETE FROM raw.bundles WHERE bundle IN (SELECT bundle FROM emptied);
CREATE TEMP TABLE unused AS SELECT unnest(files) FROM emptied EXCEPT SELECT unnest(files) FROM raw.bundles;
DELETE FROM raw.sources WHERE file IN (FROM unused);
DELETE FROM raw.fragments WHERE file IN (FROM unused);
DELETE FROM raw.problems WHERE file IN (FROM unused) OR bundle IN (SELECT bundle FROM emptied);
{UNUSED_TEXTS};
"""


def prune(database: Database, before: datetime) -> int:
    """Return how many traces were removed."""
    ((removed,),) = database.execute(_OLD, [before]).fetchall()
    for table in PER_TRACE:
        database.execute(f"DELETE FROM raw.{table} WHERE trace_key IN (SELECT trace_key FROM old)")
    database.execute(_LEFTOVERS)
    return int(removed)
