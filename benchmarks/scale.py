"""Time, peak memory and the store's size for a large scan by rules alone, against parsing the same bytes.

python -m benchmarks.scale FOLDER [--megabytes N] [--layout one|many|daily ...] [--invariant PYTHON]

The corpus repeats the runs in FOLDER (see benchmarks.injection) with new ids and texts, so that no cache can help.
`one` is a single file, `many` has a file for each trace, and `daily` a file for each thousand.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from benchmarks.injection import Run, read_runs, run_invariant

_TRACES_IN_A_FILE = {"one": sys.maxsize, "many": 1, "daily": 1000}


def varied(runs: list[Run]) -> Iterator[bytes]:
    for number, run in zip(count(), cycle(runs)):
        messages = [message | {"content": _stamped(message, number)} for message in run["messages"]]
        yield orjson.dumps({"messages": messages}).replace(b'"call_', b'"call_%d_' % number) + b"\n"


def _stamped(message: Run, number: int) -> object:
    text = message.get("content")
    if not isinstance(text, str) or not text or message["role"] == "system":
        return text
    if text.startswith(("{", "[")):
        return text.replace('{"', f'{{"copy": {number}, "', 1)
    return f"{text} ({number})"


def write_corpus(runs: list[Run], folder: Path, megabytes: int, layout: str) -> int:
    """Return the number of traces."""
    folder.mkdir()
    size = 0
    for number, line in enumerate(varied(runs)):
        if size >= megabytes * 1e6:
            return number
        with (folder / f"{number // _TRACES_IN_A_FILE[layout]}.json").open("ab") as file:
            size += file.write(line)
    return 0


def parse_seconds(folder: Path) -> float:
    started = time.perf_counter()
    for path in folder.iterdir():
        with path.open("rb", buffering=2**20) as file:
            for line in file:
                orjson.loads(line)
    return time.perf_counter() - started


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that the scan and its workers held together
    client: float  # processor seconds
    workers: float


def scan(logs: Path, out: Path) -> Cost:
    started, peak, busy = time.perf_counter(), 0, {}
    process = psutil.Popen([sys.executable, "-m", "driftscan", "analyze", logs, "--out", out, "--no-models", "-q"])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            busy |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.wait():
        raise subprocess.CalledProcessError(process.wait(), "driftscan")
    return Cost(time.perf_counter() - started, peak / 1e6, busy.pop(process.pid), sum(busy.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--layout", nargs="+", choices=list(_TRACES_IN_A_FILE), default=["one", "many"])
    parser.add_argument("--invariant", metavar="PYTHON", help="also time Invariant, which needs the layout many")
    arguments = parser.parse_args()
    runs = list(read_runs(arguments.folder))
    print(
        "| Layout | MB | Traces | Parsing | Scan | Client | Workers | Memory | Store | Rescan |\n" + "|---" * 10 + "|"
    )
    for layout in arguments.layout:
        with tempfile.TemporaryDirectory() as scratch:
            logs, out = Path(scratch, "logs"), Path(scratch, "out")
            traces, floor = write_corpus(runs, logs, arguments.megabytes, layout), parse_seconds(logs)
            (seconds, memory, client, workers), store = scan(logs, out), (out / "driftscan.duckdb").stat().st_size / 1e6
            if (found := len(orjson.loads((out / "findings.json").read_bytes())["traces"])) != traces:
                sys.exit(f"the scan found {found} traces of {traces}")
            figures = f"{floor:.2f} s | {seconds:.1f} s | {client:.0f} s | {workers:.0f} s | {memory:,.0f} MB"
            figures += f" | {store:.0f} MB | {scan(logs, out).seconds:.1f} s"
            print(f"| {layout} | {arguments.megabytes:,} | {traces:,} | {figures} |", flush=True)
            shutil.rmtree(out)
            if arguments.invariant and layout == "many":
                started = time.perf_counter()
                run_invariant(logs, arguments.invariant)
                taken = time.perf_counter() - started
                print(f"\nInvariant: {taken:.1f} s, which is {taken / seconds:.1f} times as long\n")


if __name__ == "__main__":
    main()
