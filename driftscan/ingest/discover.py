"""Finds the files under the paths and URLs that the user named."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from driftscan.ingest import remote
from driftscan.model.scan import LOCK, OUTPUTS, STORE, UsageError
from driftscan.policy import rules

_STANDARD_INPUT = Path("-")
_SIDECAR = re.compile("|".join(map(translate, rules.load("logs")["sidecars"])))


class File(NamedTuple):
    name: str
    location: str  # a path or a URL
    size: int
    stamp: str  # changes with the file. Empty if that cannot be told


def discover(named: list[str], scratch: str) -> dict[str, File]:
    """Return the files by name. What comes through a pipe can be read only once, so it is saved in `scratch`."""
    paths = [Path(each) for each in named if not remote.is_url(each)]
    if missing := [str(path) for path in paths if path != _STANDARD_INPUT and not os.path.lexists(path)]:
        raise UsageError(f"no such file or folder: {', '.join(missing)}")
    pipes = {path: _saved(path, scratch) for path in dict.fromkeys(paths) if path == _STANDARD_INPUT or path.is_fifo()}
    files = [_local("<stdin>" if path == _STANDARD_INPUT else name_of(path), saved) for path, saved in pipes.items()]
    files += [_local(printable(path), path) for path in _files_under(path for path in paths if path not in pipes)]
    for root in filter(remote.is_url, named):
        for url, (size, stamp) in sorted(remote.listed(root).items()):
            below = url.removeprefix(root.partition("*")[0]).split("/")
            files += [] if any(map(is_sidecar, below)) else [File(name_of(url), url, size, stamp)]
    return {file.name: file for file in files}


def is_sidecar(name: str) -> bool:
    return _SIDECAR.match(name) is not None


def _saved(pipe: Path, scratch: str) -> str:
    with NamedTemporaryFile(dir=scratch, delete=False) as copy:
        with open(sys.stdin.fileno(), "rb", closefd=False) if pipe == _STANDARD_INPUT else pipe.open("rb") as stream:
            shutil.copyfileobj(stream, copy)
        return copy.name


def _files_under(paths: Iterable[Path]) -> list[str]:
    """Return each file once, in a stable order, however many links lead to it."""
    pending = [os.path.realpath(path) for path in paths]
    visited, files = set(), set()
    while pending:
        if (path := pending.pop()) in visited:
            continue
        visited.add(path)
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: entry for entry in listing if not is_sidecar(entry.name)}
        except OSError:
            files.add(path)  # if it is no file, reading it reports the cause
            continue
        own = OUTPUTS if any(Path(path, name).exists() for name in (STORE, LOCK)) else ()
        for entry in (entry for name, entry in entries.items() if name not in own):
            if entry.is_file(follow_symlinks=False):
                files.add(entry.path)
            else:
                pending.append(os.path.realpath(entry.path))
    return sorted(files)


def name_of(path: str | Path) -> str:
    return printable(remote.without_credentials(name) if remote.is_url(name := os.fspath(path)) else name)


def printable(name: str) -> str:
    """Return a file's name as valid Unicode, whatever bytes it holds."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _local(name: str, path: str) -> File:
    """The stamp covers a SQLite write-ahead log too, and the inode's change time, which cannot be set back."""
    found = []
    for each in (path, f"{path}-wal"):
        with suppress(OSError):
            found.append(os.stat(each))  # noqa: PTH116 - a Path for each of many files is slow
    stamp = " ".join(f"{each.st_size}:{each.st_mtime_ns}:{each.st_ctime_ns}" for each in found)
    return File(name, path, found[0].st_size if found else 0, stamp)
