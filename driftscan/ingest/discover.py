"""Finds the files under the paths that the user named."""

import os
import re
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from driftscan.model.scan import OUTPUTS, STORE, UsageError
from driftscan.policy import rules


def discover(paths: Iterable[Path]) -> list[Path]:
    """Return each file once, in a stable order, however many links lead to it."""
    sidecar = re.compile("|".join(map(translate, rules.load("logs")["sidecars"])))
    pending = [Path(path) for path in paths]
    if missing := [str(path) for path in pending if not os.path.lexists(path)]:
        raise UsageError(f"no such file or folder: {', '.join(missing)}")
    visited = set()
    files = []
    while pending:
        path = Path(os.path.realpath(pending.pop()))
        if str(path) in visited:
            continue
        visited.add(str(path))
        try:
            if path.is_dir():
                own = OUTPUTS if (path / STORE).exists() else ()
                pending += [
                    child for child in path.iterdir() if not sidecar.match(child.name) and child.name not in own
                ]
            else:
                files.append(path)
        except OSError:
            files.append(path)  # reading it reports the cause
    return sorted(files)


def name_of(path: Path) -> str:
    """Return a path as valid Unicode, whatever bytes it holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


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
