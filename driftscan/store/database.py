"""Opens a store and brings its schema up to date."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from driftscan.model.scan import OutputError, UsageError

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
    """Open a store that nobody else uses, in a private folder, to change it."""
    with _as_output_error(path), duckdb.connect(str(path.absolute()), config=_SETTINGS) as database:
        path.chmod(0o600)  # it holds unmasked secrets
        database.execute("SET enable_progress_bar = false")
        database.begin()
        _migrate(database, path)
        yield database
        database.commit()
        database.execute("CHECKPOINT")  # closing would do it too, but hide a failure


@contextmanager
def read_store(path: Path) -> Iterator[Database]:
    """Open a store that neither it nor any other file can be changed through."""
    require_store(path)
    with ExitStack() as stack, _as_output_error(path):
        if not _is_ready(path):  # it is of an older version, or a client holds it for writing
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="driftscan-")), path.name)
            copy_store(path, copy)
            with open_store(path := copy):
                pass
        database = stack.enter_context(_reading(path))
        database.execute("SET enable_progress_bar = false; SET temp_directory = ''; SET enable_external_access = false")
        yield database


def require_store(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"{path.parent} holds no scan. Run driftscan analyze, or name its folder with --out.")


def copy_store(path: Path, copy: Path) -> None:
    shutil.copyfile(path, copy)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{path}.wal", f"{copy}.wal")


def compact(path: Path) -> None:
    """Write the store anew, since DuckDB leaves deleted rows in the file."""
    fresh = path.with_name("compacted")
    with _as_output_error(path), duckdb.connect(config=_SETTINGS) as database:
        for name, file in (("old", path), ("new", fresh)):
            database.execute(f"ATTACH {duckdb.ConstantExpression(str(file.absolute()))} AS {name}")
        database.execute("COPY FROM DATABASE old TO new")
        database.execute("CHECKPOINT new")
    fresh.chmod(0o600)
    fresh.replace(path)


def _reading(path: Path) -> Database:
    return duckdb.connect(str(path.absolute()), read_only=True, config=_SETTINGS)


def _is_ready(path: Path) -> bool:
    try:
        with _reading(path) as database:
            return _version(database) == len(_MIGRATIONS)
    except duckdb.Error:
        return False


def _version(database: Database) -> int:
    ((version,),) = database.execute("SELECT coalesce(max(version), 0) FROM schema_version").fetchall()
    return int(version)


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise OutputError(f"cannot use the store {path.name}: {str(error).splitlines()[0]}") from error


def _migrate(database: Database, path: Path) -> None:
    database.execute("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER)")
    if (version := _version(database)) > len(_MIGRATIONS):
        raise OutputError(
            f"{path.name} was written by a newer driftscan (schema {version}). Upgrade, or choose another --out."
        )
    for number, migration in enumerate(_MIGRATIONS[version:], start=version + 1):
        database.execute(migration.read_text(encoding="utf-8"))
        database.execute("INSERT INTO schema_version VALUES (?)", [number])
    new_key = "INSERT INTO raw.pseudonym_key SELECT ? WHERE NOT EXISTS (FROM raw.pseudonym_key)"
    database.execute(new_key, [secrets.token_hex()])
    database.execute((_HERE / "views.sql").read_text(encoding="utf-8"))
