"""Brings the store in line with one scan's files, touching only what changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, NamedTuple

import polars as pl

from driftscan.model.question import Reply
from driftscan.model.scan import Fragment, Source
from driftscan.store.database import Database
from driftscan.store.identity import Identity, assign_ids
from driftscan.store.rows import Schemas, frame_of

PER_TRACE = (
    *("gaps", "runs", "events", "tools", "handoffs", "constraints", "passages"),
    *("authorizations", "purposes", "memories", "masks", "decisions", "findings", "evidence", "traces"),
)
UNUSED_TEXTS = """DELETE FROM raw.texts WHERE text_id IN (
    SELECT text_id FROM raw.texts EXCEPT SELECT text_id FROM raw.events EXCEPT SELECT unnest(descriptions) FROM raw.runs
)"""
_REPEATED_TEXTS = """DELETE FROM raw.texts WHERE rowid IN (
    SELECT rowid FROM raw.texts QUALIFY row_number() OVER (PARTITION BY text_id ORDER BY rowid) > 1
)"""
_IDENTITIES = f"SELECT {', '.join(Identity._fields)} FROM raw.traces JOIN raw.bundles USING (bundle)"


_WRITTEN = (*PER_TRACE, "texts", "problems", "sources", "fragments", "bundles", "replies")
_WAITING_BYTES = 4_000_000
_CACHE_BYTES = 512_000_000
_COPIES = 16  # of a frame, that DuckDB may need room for
_SCHEMAS: Schemas = {}  # every store has the same, once it is open


class Settings(NamedTuple):
    """What a scan records of itself."""

    settings: str  # a digest of all that results depend on
    models: str
    paths: list[str]
    policy: str | None
    rules: str
    policy_digest: str | None
    model_versions: list[str]
    limits: str
    since: datetime | None
    until: datetime | None
    baseline: str | None


class Update:
    """Call its methods in the order in which they are written."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        ((self._scan,),) = database.execute("SELECT coalesce(max(scan), 0) + 1 FROM raw.scans").fetchall()
        row = [self._scan, datetime.now(UTC).replace(tzinfo=None), version("driftscan"), *settings]
        database.execute(f"INSERT INTO raw.scans VALUES ({', '.join('?' * len(row))})", row)
        _SCHEMAS.update({} if _SCHEMAS else {table: _schema(database, table) for table in _WRITTEN})
        self.schemas = _SCHEMAS
        self._rebuilt: list[Identity] = []
        self._cache_bytes = _CACHE_BYTES
        self._waiting: dict[str, list[pl.DataFrame]] = defaultdict(list)

    def stamps(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT file, stamp FROM raw.sources").fetchall())

    def save_sources(self, read: list[Source], unchanged: Iterable[str] = ()) -> None:
        with self._given(file=[source.file for source in read]):
            self._database.execute("DELETE FROM raw.sources WHERE file IN (FROM given)")
            self._database.execute("DELETE FROM raw.fragments WHERE file IN (FROM given)")
            self._database.execute("DELETE FROM raw.problems WHERE file IN (FROM given) AND bundle IS NULL")
        with self._given(file=unchanged):
            self._database.execute("UPDATE raw.sources SET scan = ? WHERE file IN (FROM given)", [self._scan])
        self._insert(
            "sources", [(source.file, source.stamp, source.size, source.sha256, self._scan) for source in read]
        )
        self._insert("fragments", [fragment for source in read for fragment in source.fragments])
        self._insert("problems", [(*problem, None) for source in read for problem in source.problems])

    def fragments(self) -> list[Fragment]:
        query = "SELECT f.* FROM raw.fragments f JOIN raw.sources USING (file) WHERE scan = ?"
        return [Fragment(*row) for row in self._database.execute(query, [self._scan]).fetchall()]

    def whole_bundles(self) -> set[str]:
        return {
            bundle for (bundle,) in self._database.execute("SELECT bundle FROM raw.bundles WHERE is_whole").fetchall()
        }

    def replace_bundles(self, kept: Iterable[str], new: dict[str, list[Fragment]]) -> None:
        """Drop every other bundle that was built from this scan's files."""
        with self._given(bundle=kept):
            self._database.execute("UPDATE raw.bundles SET scan = ? WHERE bundle IN (FROM given)", [self._scan])
        stale = self._database.execute(
            """SELECT DISTINCT bundle FROM (SELECT bundle, unnest(files) AS file FROM raw.bundles WHERE scan < $1)
               JOIN raw.sources USING (file) WHERE scan = $1""",
            [self._scan],
        ).fetchall()
        with self._given(bundle=[bundle for (bundle,) in stale]):
            self._rebuilt = self._identities("bundle IN (FROM given)")
            self._database.execute("DELETE FROM raw.problems WHERE bundle IN (FROM given)")
            self._database.execute("DELETE FROM raw.bundles WHERE bundle IN (FROM given)")
        self._drop_traces(self._rebuilt)
        if self._rebuilt:
            self._database.execute(UNUSED_TEXTS)
        files = {bundle: sorted({fragment.file for fragment in fragments}) for bundle, fragments in new.items()}
        self._insert("bundles", [(bundle, its_files, True, self._scan) for bundle, its_files in files.items()])

    def replies(self, questions: Iterable[str]) -> dict[str, Reply]:
        with self._given(question=questions):
            rows = self._database.execute("FROM raw.replies SEMI JOIN given USING (question)").fetchall()
        return {question: Reply(*reply) for question, *reply in rows}

    def save_replies(self, replies: dict[str, Reply]) -> None:
        self._insert("replies", [(question, *reply) for question, reply in replies.items()])

    def add(self, frames: dict[str, pl.DataFrame]) -> None:
        """Rows wait for more, since a statement costs as much as a thousand of them."""
        for table, frame in frames.items():
            self._waiting[table].append(frame)
            if sum(each.estimated_size() for each in self._waiting[table]) >= _WAITING_BYTES:
                self._write(table, pl.concat(self._waiting.pop(table)))

    def finish(self) -> None:
        for table in list(self._waiting):
            self._write(table, pl.concat(self._waiting.pop(table)))
        new = self._identities("id IS NULL")
        if new:  # once, since looking for each batch's texts among all the others is quadratic
            self._database.execute(_REPEATED_TEXTS)
        if new and self._name(new):
            self._database.execute(UNUSED_TEXTS)

    def _name(self, new: list[Identity]) -> list[Identity]:
        """Give new traces their ids, and drop and return the stored traces that they turn out to be."""
        alike = "id IS NOT NULL AND stem IN (SELECT stem FROM raw.traces WHERE id IS NULL)"
        elsewhere = self._identities(f"{alike} AND scan < {self._scan}")
        taken = {trace.id for trace in self._identities(f"{alike} AND scan = {self._scan}") if trace.id}
        ids = assign_ids(new, self._rebuilt, elsewhere, taken)
        with self._given(trace_key=ids, id=ids.values()):
            self._database.execute("UPDATE raw.traces t SET id = g.id FROM given g WHERE g.trace_key = t.trace_key")
        assigned = set(ids.values())
        moved = [trace for trace in elsewhere if trace.id in assigned]
        with self._given(trace_key=[trace.trace_key for trace in moved]):
            self._database.execute(
                """UPDATE raw.bundles SET is_whole = false
                   WHERE bundle IN (SELECT bundle FROM raw.traces JOIN given USING (trace_key))"""
            )
        self._drop_traces(moved)
        return moved

    def _identities(self, condition: str) -> list[Identity]:
        return [Identity(*row) for row in self._database.execute(f"{_IDENTITIES} WHERE {condition}").fetchall()]

    def _drop_traces(self, traces: list[Identity]) -> None:
        with self._given(trace_key=[trace.trace_key for trace in traces]):
            for table in PER_TRACE if traces else ():
                self._database.execute(f"DELETE FROM raw.{table} WHERE trace_key IN (FROM given)")

    def _insert(self, table: str, rows: list[Any]) -> None:
        if rows:
            self._write(table, frame_of(rows, self.schemas[table]))

    def _write(self, table: str, frame: pl.DataFrame) -> None:
        # Left alone, DuckDB keeps what it has written in memory, up to most of the machine's.
        self._cache_bytes = max(self._cache_bytes, _COPIES * int(frame.estimated_size()))
        self._database.execute(f"SET memory_limit = '{self._cache_bytes} bytes'")
        with self._registered(frame):
            self._database.execute(f"INSERT INTO raw.{table} FROM given")
        self._database.execute("RESET memory_limit")

    def _given(self, **columns: Iterable[str]) -> AbstractContextManager[None]:
        return self._registered(
            pl.DataFrame([pl.Series(name, list(values), pl.String) for name, values in columns.items()])
        )

    @contextmanager
    def _registered(self, frame: pl.DataFrame) -> Iterator[None]:
        self._database.register("given", stream := _ArrowStream(frame))
        yield
        self._database.unregister("given")
        del stream.frame  # DuckDB keeps the stream until the transaction ends


def _schema(database: Database, table: str) -> pl.Schema:
    return pl.DataFrame(database.sql(f"FROM raw.{table} LIMIT 0")).schema


class _ArrowStream:
    """DuckDB needs pyarrow to read a polars frame by name, but reads a bare Arrow stream by itself."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)
