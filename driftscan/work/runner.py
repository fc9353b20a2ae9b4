"""Runs the maps in batches: inline for a small scan, on a pool of processes for a large one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from tempfile import NamedTemporaryFile
from typing import IO, Any, Protocol, TypeVar

from driftscan.model.scan import DriftscanError
from driftscan.work.memory import collect_seldom
from driftscan.work.spills import Held

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the stage, and how much of it is done, of how much
Task = Callable[[], Result]  # waits for a result, or works it out

_BATCH_BYTES = 4_000_000
_ITEM_BYTES = 2000  # what an item costs, however small it is
_POOL_BYTES = 12_000_000  # below this, starting the workers costs more than they save


class Sized(Protocol):
    @property
    def size(self) -> int: ...


class Needy(Sized, Protocol):
    @property
    def spills(self) -> Iterable[str]: ...


Item = TypeVar("Item", bound=Sized)
Job = TypeVar("Job", bound=Needy)
Spilling = Callable[[list[Item], IO[bytes], str], Result]
Loading = Callable[[list[Job], Held], Result]


class Runner:
    """Results come in the order of their items, and only a few wait at a time, which bounds memory."""

    def __init__(self, progress: Progress, scratch: str, jobs: int | None = None) -> None:
        self.progress = progress
        self._scratch, self._jobs = scratch, jobs
        self._pool: Executor | None = None
        self._is_large = False

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def map(self, stage: str, work: Callable[[list[Item]], Result], items: list[Item]) -> Iterator[Result]:
        return self._in_batches(stage, items, partial(self._start, work))

    def map_to_spills(self, stage: str, work: Spilling[Item, Result], items: list[Item]) -> Iterator[Result]:
        return self.map(stage, partial(_with_scratch_file, work, self._scratch), items)

    def map_from_spills(self, stage: str, work: Loading[Job, Result], jobs: list[Job]) -> Iterator[Result]:
        return self._in_batches(stage, jobs, lambda batch: self._start(work, batch, {}))

    def _width(self) -> int:
        import loky  # unlike the standard pool, its workers do not run the caller's script again

        return self._jobs or int(loky.cpu_count())

    def _start(self, work: Callable[..., Result], *arguments: Any) -> Task[Result]:
        if not self._is_large or self._width() == 1:
            return partial(work, *arguments)
        if self._pool is None:
            import loky

            self._pool = loky.ProcessPoolExecutor(
                self._width(), initializer=collect_seldom, env={"POLARS_MAX_THREADS": "1"}
            )
        return self._pool.submit(work, *arguments).result

    def _in_batches(
        self, stage: str, items: list[Item], start: Callable[[list[Item]], Task[Result]]
    ) -> Iterator[Result]:
        batches = _batches(items)
        done, total = 0, sum(size for _, size in batches)
        self._is_large = total >= _POOL_BYTES and len(batches) > 1
        self.progress(stage, done, total)
        running, most = deque[tuple[Task[Result], int]](), 3 * self._width() if self._is_large else 1
        try:
            while batches or running:
                while batches and len(running) < most:
                    batch, size = batches.popleft()
                    running.append((start(batch), size))
                task, size = running.popleft()
                yield task()
                done += size
                self.progress(stage, done, total)
        except BrokenExecutor as error:
            raise DriftscanError("a worker process was killed, perhaps for lack of memory") from error


def _batches(items: list[Item]) -> deque[tuple[list[Item], int]]:
    batches, batch, size = deque[tuple[list[Item], int]](), [], 0
    for item in items:
        batch.append(item)
        size += item.size + _ITEM_BYTES
        if size >= _BATCH_BYTES:
            batches.append((batch, size))
            batch, size = [], 0
    batches += [(batch, size)] if batch else []
    return batches


def _with_scratch_file(work: Spilling[Item, Result], scratch: str, batch: list[Item]) -> Result:
    with NamedTemporaryFile(dir=scratch, delete=False) as spill:
        return work(batch, spill, spill.name)
