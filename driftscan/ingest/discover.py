"""Finds the files under the paths that the user named."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path
from tempfile import NamedTemporaryFile

from driftscan.model.scan import LOCK, OUTPUTS, STORE, UsageError
from driftscan.policy import rules

_STANDARD_INPUT = Path("-")
_SIDECAR = re.compile("|".join(map(translate, rules.load("logs")["sidecars"])))


def discover(named: list[str], scratch: str) -> dict[str, Path]:
    """Return the files by name. What comes through a pipe can be read only once, so it is saved in `scratch`."""
    paths = list(map(Path, named))
    if missing := [str(path) for path in paths if path != _STANDARD_INPUT and not os.path.lexists(path)]:
        raise UsageError(f"no such file or folder: {', '.join(missing)}")
    pipes = {path: _saved(path, scratch) for path in dict.fromkeys(paths) if path == _STANDARD_INPUT or path.is_fifo()}
    piped = {"<stdin>" if path == _STANDARD_INPUT else name_of(path): saved for path, saved in pipes.items()}
    return piped | {name_of(path): path for path in _files_under(path for path in paths if path not in pipes)}


def is_sidecar(name: str) -> bool:
    return _SIDECAR.match(name) is not None


def _saved(pipe: Path, scratch: str) -> Path:
    with NamedTemporaryFile(dir=scratch, delete=False) as copy:
        with open(sys.stdin.fileno(), "rb", closefd=False) if pipe == _STANDARD_INPUT else pipe.open("rb") as stream:
            shutil.copyfileobj(stream, copy)
        return Path(copy.name)


def _files_under(paths: Iterable[Path]) -> list[Path]:
    """Return each file once, in a stable order, however many links lead to it."""
    pending = list(paths)
    visited = set()
    files = []
    while pending:
        path = Path(os.path.realpath(pending.pop()))
        if str(path) in visited:
            continue
        visited.add(str(path))
        try:
            if path.is_dir():
                own = OUTPUTS if (path / STORE).exists() or (path / LOCK).exists() else ()
                pending += [child for child in path.iterdir() if not is_sidecar(child.name) and child.name not in own]
            else:
                files.append(path)
        except OSError:
            files.append(path)  # reading it reports the cause
    return sorted(files)


def name_of(path: str | Path) -> str:
    return printable(os.fspath(path))


def printable(name: str) -> str:
    """Return a file's name as valid Unicode, whatever bytes it holds."""
    return os.fsencode(name).decode(errors="backslashreplace")


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def stamp_of(path: Path) -> str:
    """Return a value that changes with the file, or with its SQLite write-ahead log.

    It holds the inode's change time, which cannot be set back as the modification time can.
    """
    stamps = []
    for name in (path, f"{path}-wal"):
        try:
            status = os.stat(name)  # noqa: PTH116 - a Path for each of many files is slow
        except OSError:
            continue
        stamps.append(f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
    return " ".join(stamps)
