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
_GLOB = re.compile(r"[*?\[]")
_VERSION_KEYS = ("ETag", "etag", "md5Hash", "generation", "LastModified", "last_modified", "updated", "mtime")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url) if url.startswith(("http", "ftp", "sftp", "ssh", "smb")) else url


def listed(url: str) -> dict[str, tuple[int, str]]:
    """Return the URL of each file at or under a URL or a glob, with its size and a value that changes with it."""
    system = _file_system(url)
    try:
        system.invalidate_cache()
        found = _files_at(system, url)
    except FileNotFoundError as error:
        raise UsageError(f"no such file or folder: {without_credentials(url)}") from error
    except Exception as error:  # each file system raises its own client's errors
        raise DriftscanError(f"cannot list {without_credentials(url)}: {_cause(error)}") from error
    return {name: (about["size"] or 0, _version(about)) for name, about in found.items() if not name.endswith("/")}


def _files_at(system: Any, url: str) -> dict[str, dict[str, Any]]:
    try:
        matches = {url: system.info(url)}
    except FileNotFoundError:
        if not (_GLOB.search(url) and (matches := system.glob(url, detail=True))):
            raise
    found = {name: about for name, about in matches.items() if about["type"] == "file"}
    if url in found:  # it keeps its query and credentials
        return found
    for folder in matches.keys() - found.keys():
        found |= system.find(folder, detail=True)
    return {system.unstrip_protocol(name): about for name, about in found.items() if about["type"] == "file"}


def is_file(url: str) -> bool:
    return bool(_file_system(url).isfile(url))


@contextmanager
def opened(location: str) -> Iterator[IO[bytes]]:
    """Open a path or a URL. Any failure to fetch is an `OSError`."""
    if not is_url(location):
        with Path(location).open("rb") as file:
            yield file
        return
    system = _file_system(location)
    try:
        system.invalidate_cache()  # a listing may be stale, or take an object for the folder of the same name
        with system.open(location, "rb", block_size=4 * MB) as file:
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


def _file_system(url: str) -> Any:
    try:
        from fsspec.core import url_to_fs

        return url_to_fs(url.partition("::")[0])[0]  # fsspec would take the rest of such a key for another file system
    except (ImportError, ValueError) as error:
        needed = "The cluster extra brings s3://, and others need their fsspec package."
        raise UsageError(f"cannot open {without_credentials(url)}: {error}. {needed}") from error


def _version(about: dict[str, Any]) -> str:
    """With no version to go by, it is empty, and the file is read by every scan."""
    versions = [str(about[key]) for key in _VERSION_KEYS if about.get(key)]
    return f"{about['size']}:{versions[0]}" if versions else ""


def _cause(error: Exception) -> str:
    return re.sub(r"\?\S+", "", str(error)) or type(error).__name__  # a query may hold a signature
