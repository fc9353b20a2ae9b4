"""Decodes checkpoint blobs as plain data. The modules and classes that they name are never imported."""

import math
from typing import Any

import msgspec

from driftscan.ingest.reprs import CLASS, POSITIONAL


def decode_blob(encoding: object, blob: object) -> Any:
    """Raise ValueError, with the cause, for a blob that cannot be read as data."""
    if encoding in ("null", "empty", "bytes", "bytearray"):
        return None
    if encoding not in ("msgpack", "json") or not isinstance(blob, bytes | str):
        raise ValueError(f"a blob of type {str(encoding)[:40]!r} is not plain data, so it was not opened")
    data = blob.encode() if isinstance(blob, str) else blob
    try:
        return _as_json(_unpack(data) if encoding == "msgpack" else msgspec.json.decode(data))
    except (msgspec.DecodeError, RecursionError, TypeError) as error:
        raise ValueError(f"a damaged {encoding} blob: {error}") from error


def _unpack(data: bytes | memoryview) -> Any:
    return msgspec.msgpack.decode(data, ext_hook=_extension)


def _extension(_code: int, payload: memoryview) -> Any:
    match value := _unpack(payload):
        case [str(), str(name), dict(fields), *_]:
            return {CLASS: name, **fields}
        case [str(), str(name), argument, *_]:
            return {CLASS: name, POSITIONAL: argument}
    return value


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(inner) for inner in value]
    return None if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)) else value
