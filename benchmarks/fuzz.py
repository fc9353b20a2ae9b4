"""Mutates logs, and reports each one that crashes a parser or a reader, or that is slow. It is not part of CI.

python -m benchmarks.fuzz SECONDS [FOLDER ...]

The default folder is fixtures/. Each failing input is saved, so that it can become a test.
"""

import json
import random
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftscan.analysis.assess import assess
from driftscan.ingest.assembly.assembler import assemble
from driftscan.ingest.decode import decode
from driftscan.meaning.oracle import Oracle
from driftscan.model.scan import Limits
from driftscan.policy.user import Policy

_ODD_VALUES: list[Any] = [None, True, 0, -1, 1e308, 2**70, "", "x", "{", "[]", [], {}, [[]], [None], {"": None}, [{}]]
_ODD_BYTES = [b"\0", b"\n", b"\r", b'"', b"\\", b"{", b"}", b"[", b"]", b"\xff", b"\\ud800", b"NaN", b"[" * 2000]
_LARGEST = 150_000
_SLOW_SECONDS = 5


def scan(path: Path) -> None:
    """Take the steps of a scan without its guards, which would turn a crash into a problem."""
    for decoded in decode(path.name, str(path), Limits()):
        for reader, records in decoded.records.items():
            kept = [record for part in reader.split(records) for record in part.records]
            traces = [assemble(conversation, reader) for conversation in reader.read(kept)] if kept else []
            list(assess(traces, [Oracle(None) for _ in traces], Policy()))


def with_bytes_changed(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 5)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        put = chance.choice([*_ODD_BYTES, b"", chance.randbytes(4), data[other : other + 200]])
        data = data[:at] + put + data[at + chance.choice([0, 1, len(put), 100, len(data)]) :]
    return data


def with_values_changed(records: list[Any], chance: random.Random) -> bytes:
    """Swap in values of the wrong type, and others from the same file, which makes dangling and circular links."""
    places = list(_places(records))
    for holder, key in chance.sample(places, min(len(places), chance.choice([1, 5, 40]))):
        alike = [other[key] for other, its in chance.sample(places, min(len(places), 200)) if its == key]
        holder[key] = json.loads(json.dumps(chance.choice(alike if alike and chance.random() < 0.3 else _ODD_VALUES)))
    return "\n".join(map(json.dumps, records)).encode()


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _records(data: bytes) -> list[Any]:
    for lines in ([data], data.splitlines()):
        try:
            return [json.loads(line) for line in lines]
        except ValueError:
            continue
    return []


def main() -> None:
    folders = [Path(each) for each in sys.argv[2:]] or [Path(__file__).parent.parent / "fixtures"]
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())
    samples = [file for file in files if 0 < file.stat().st_size < _LARGEST]
    kept, chance = Path(tempfile.mkdtemp(prefix="driftscan-fuzz-")), random.Random()
    failures, tried, end = set(), 0, time.monotonic() + float(sys.argv[1])
    while (started := time.monotonic()) < end:
        data = chance.choice(samples).read_bytes()
        records = _records(data) if chance.random() < 0.7 else []
        path, tried = kept / str(tried), tried + 1
        path.write_bytes(with_values_changed(records, chance) if records else with_bytes_changed(data, chance))
        try:
            scan(path)
            failure = "slow" if time.monotonic() - started > _SLOW_SECONDS else None
        except Exception as error:  # noqa: BLE001 - finding these is the point
            frame = [each for each in traceback.extract_tb(error.__traceback__) if "driftscan" in each.filename][-1]
            failure = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
        if failure and failure not in failures:
            failures.add(failure)
            print(f"{path}: {failure}", flush=True)
        else:
            path.unlink()
    print(f"{tried:,} inputs, {len(failures)} kinds of failure")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
