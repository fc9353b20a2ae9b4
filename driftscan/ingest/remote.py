"""Lists and opens logs at fsspec URLs such as s3://bucket/folder."""

import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from driftscan.model.scan import MB, DriftscanError, UsageError

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")
_VERSION_KEYS = ("ETag", "etag", "md5Hash", "generation", "LastModified", "last_modified", "updated", "mtime")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url) if url.startswith(("http", "ftp", "sftp", "ssh", "smb")) else url


def listed(url: str) -> dict[str, tuple[int, str]]:
    """Return the URL of each file at or under one, with its size and a value that changes with it."""
    system, path = _file_system(url)
    try:
        system.invalidate_cache()
        is_file = system.info(path)["type"] == "file"
        found = {path: system.info(path)} if is_file else system.find(path, detail=True)
    except FileNotFoundError as error:
        raise UsageError(f"no such file or folder: {without_credentials(url)}") from error
    except Exception as error:  # each file system raises its own client's errors
        raise DriftscanError(f"cannot list {without_credentials(url)}: {_cause(error)}") from error
    return {
        url if is_file else system.unstrip_protocol(name): (about["size"] or 0, _version(about))
        for name, about in found.items()
        if about["type"] == "file" and not name.endswith("/")
    }


def is_file(url: str) -> bool:
    system, path = _file_system(url)
    return bool(path and system.isfile(path))


@contextmanager
def opened(location: str) -> Iterator[IO[bytes]]:
    """Open a path or a URL. Any failure to fetch is an `OSError`."""
    if not is_url(location):
        with Path(location).open("rb") as file:
            yield file
        return
    system, path = _file_system(location)
    try:
        with system.open(path, "rb", block_size=4 * MB) as file:
            yield io.BufferedReader(file, MB)  # fsspec's own reads a line slowly, and with no bound
    except OSError:
        raise
    except Exception as error:
        raise OSError(_cause(error)) from error


@contextmanager
def on_disk(location: str) -> Iterator[Path]:
    if not is_url(location):
        yield Path(location)
        return
    with NamedTemporaryFile(prefix="driftscan-") as copy:
        with opened(location) as file:
            shutil.copyfileobj(file, copy, 4 * MB)
        copy.flush()
        yield Path(copy.name)


def _file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec.core import url_to_fs

        system, path = url_to_fs(url)
    except (ImportError, ValueError) as error:
        needed = "The cluster extra brings s3://, and others need their fsspec package."
        raise UsageError(f"cannot open {without_credentials(url)}: {error}. {needed}") from error
    return system, path


def _version(about: dict[str, Any]) -> str:
    """With no version to go by, it is empty, and the file is read by every scan."""
    versions = [str(about[key]) for key in _VERSION_KEYS if about.get(key)]
    return f"{about['size']}:{versions[0]}" if versions else ""


def _cause(error: Exception) -> str:
    return re.sub(r"\?\S+", "", str(error)) or type(error).__name__  # a query may hold a signature
