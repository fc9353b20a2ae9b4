"""Opens a store and brings its schema up to date."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from driftscan.model.scan import OutputError

Database = duckdb.DuckDBPyConnection

_HERE = Path(__file__).parent
_MIGRATIONS = sorted((_HERE / "migrations").glob("*.sql"))
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.2.0",  # so that older DuckDB clients can open it
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


@contextmanager
def open_store(path: Path) -> Iterator[Database]:
    """Everything written inside the block is one transaction."""
    try:
        with _private_files():
            database = duckdb.connect(str(path.absolute()), config=_SETTINGS)
        with database:
            database.execute("SET enable_progress_bar = false")
            database.begin()
            _migrate(database, path)
            yield database
            with _private_files():
                database.commit()
    except duckdb.Error as error:
        raise OutputError(f"cannot use the store {path}: {str(error).splitlines()[0]}") from error


@contextmanager
def _private_files() -> Iterator[None]:
    """The store and its write-ahead log hold unmasked secrets."""
    previous = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(previous)


def _migrate(database: Database, path: Path) -> None:
    database.execute("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER)")
    ((version,),) = database.execute("SELECT coalesce(max(version), 0) FROM schema_version").fetchall()
    if version > len(_MIGRATIONS):
        raise OutputError(
            f"{path} was written by a newer driftscan (schema {version}). Upgrade, or choose another --out."
        )
    for number, migration in enumerate(_MIGRATIONS[version:], start=version + 1):
        database.execute(migration.read_text(encoding="utf-8"))
        database.execute("INSERT INTO schema_version VALUES (?)", [number])
    database.execute((_HERE / "views.sql").read_text(encoding="utf-8"))
