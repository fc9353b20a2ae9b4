"""Reads the rows of SQLite and Parquet files, from a copy, so that no lock is taken and the original never changes."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from driftscan.ingest.reader import Database, Reader
from driftscan.ingest.record import Record

SQLITE, PARQUET = b"SQLite format 3\0", b"PAR1"
_ROWS_AT_A_TIME = 64


def database_records(
    stream: IO[bytes], wal: Path | None, file: Record, readers: Iterable[Reader]
) -> Iterator[tuple[Reader, Record]]:
    with _copied(stream) as copy:
        with suppress(FileNotFoundError):
            shutil.copyfile(wal or "", f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            for reader in readers:
                if isinstance(reader.recognises, Database) and reader.recognises.tables <= tables:
                    yield from ((reader, record) for record in reader.recognises.rows(database, file))


@contextmanager
def parquet_as_lines(stream: IO[bytes], count: Callable[[int, int], None]) -> Iterator[IO[bytes]]:
    """Give each row as a line of JSON. `count` is told its size, and that of the file."""
    import duckdb  # most workers never need it

    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": "2GB",
        "temp_directory": "",
        "threads": 1,
    }
    with _copied(stream) as copy, duckdb.connect(config=settings) as database, tempfile.TemporaryFile() as lines:
        try:
            database.execute("SELECT to_json(run) FROM read_parquet(?) run", [str(copy)])
            while rows := database.fetchmany(_ROWS_AT_A_TIME):
                count(lines.write("".join(f"{row}\n" for (row,) in rows).encode()), copy.stat().st_size)
        except duckdb.Error as error:
            raise OSError("the Parquet file is cut or damaged") from error
        lines.seek(0)
        yield lines


@contextmanager
def _copied(stream: IO[bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "copy")).open("wb") as target:
            shutil.copyfileobj(stream, target)
        yield copy
