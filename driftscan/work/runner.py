"""Runs a map in batches: inline for a small scan, on a pool of processes for a large one."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from typing import TypeVar

from driftscan.model.scan import DriftscanError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the stage, and how much of it is done, of how much

_BATCH_BYTES = 4_000_000
_POOL_BYTES = 12_000_000  # below this, starting the workers costs more than they save


class Runner:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self._pool: Executor | None = None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def map(self, stage: str, work: Callable[[list[Item]], Result], sized: list[tuple[Item, int]]) -> Iterator[Result]:
        batches: list[list[Item]] = []
        sizes: list[int] = []
        for item, size in sized:
            if not batches or sizes[-1] >= _BATCH_BYTES:
                batches.append([])
                sizes.append(0)
            batches[-1].append(item)
            sizes[-1] += size
        done, total = 0, sum(sizes)
        self.progress(stage, done, total)
        results = (
            self._workers().map(work, batches) if total >= _POOL_BYTES and len(batches) > 1 else map(work, batches)
        )
        try:
            for result, size in zip(results, sizes, strict=True):
                yield result
                done += size
                self.progress(stage, done, total)
        except BrokenExecutor as error:
            raise DriftscanError("a worker process was killed, perhaps for lack of memory") from error

    def _workers(self) -> Executor:
        # Unlike the standard pool, loky's does not run the caller's script again in each worker.
        import loky

        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(loky.cpu_count(), env={"POLARS_MAX_THREADS": "1"})
        return self._pool
