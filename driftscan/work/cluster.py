"""Runs the maps on Dask Distributed. Spills stay with the workers, and Dask makes a lost one again."""

import io
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import uuid4

from driftscan.model.scan import DriftscanError, UsageError
from driftscan.policy.rules import engine_digest
from driftscan.work.runner import Item, Job, Loading, Progress, Result, Runner, Spilling, Task

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_DASKS_LOG = logging.getLogger("distributed")
_ONE_AT_A_TIME = threading.Lock()  # the parsers are not made for threads, which would gain nothing in Python


class Cluster(Runner):
    def __init__(self, progress: Progress, address: str) -> None:
        super().__init__(progress, scratch="")
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host_port
        except ImportError as error:
            raise UsageError("--scheduler needs the cluster extra: pip install '.[cluster]'") from error
        try:
            get_address_host_port(address)
        except ValueError as error:
            raise UsageError(f"--scheduler takes an address such as tcp://host:8786, and not “{address}”") from error
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise DriftscanError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._spills: dict[str, Any] = {}
        self._log_level = _DASKS_LOG.level
        _DASKS_LOG.setLevel(logging.CRITICAL)  # it prints a traceback for each failure that we report ourselves

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)
        _DASKS_LOG.setLevel(self._log_level)

    def map_to_spills(self, stage: str, work: Spilling[Item, Result], items: list[Item]) -> Iterator[Result]:
        def start(batch: list[Item]) -> Task[Result]:
            name = uuid4().hex
            both = self._submit(partial(_with_memory, work, name, batch))
            self._spills[name] = self._client.submit(itemgetter(1), both, pure=False)
            return partial(self._result, self._client.submit(itemgetter(0), both, pure=False))

        return self._in_batches(stage, items, start)

    def map_from_spills(self, stage: str, work: Loading[Job, Result], jobs: list[Job]) -> Iterator[Result]:
        def start(batch: list[Job]) -> Task[Result]:
            held = {name: self._spills[name] for job in batch for name in job.spills}
            return partial(self._result, self._submit(partial(work, batch), held))

        return self._in_batches(stage, jobs, start)

    def _width(self) -> int:
        return max(self._workers(), 1)

    def _workers(self) -> int:
        try:
            return len(self._client.nthreads(callback_timeout=_CONNECT_SECONDS))
        except OSError:
            return 0

    def _start(self, work: Callable[..., Result], *arguments: Any) -> Task[Result]:
        return partial(self._result, self._submit(partial(work, *arguments)))

    def _submit(self, work: Callable[..., Any], *futures: Any) -> Any:
        return self._client.submit(_Work(work), *futures, key=f"driftscan-{uuid4().hex}")

    def _result(self, future: Any) -> Any:
        """Dask would wait for ever for a worker."""
        from distributed import KilledWorker

        staffed = time.monotonic()
        while time.monotonic() - staffed < _WORKER_SECONDS:
            try:
                try:
                    return future.result(timeout=_CONNECT_SECONDS)
                except TimeoutError:
                    staffed = time.monotonic() if self._workers() else staffed
            except DriftscanError:
                raise
            except KilledWorker as error:
                raise DriftscanError("one batch killed several workers, perhaps for lack of memory") from error
            except Exception as error:
                raise DriftscanError(f"the cluster failed: {type(error).__name__}: {error}") from error
        raise DriftscanError(f"the scheduler has been silent, or has had no worker, for {_WORKER_SECONDS} seconds")


class _Work:
    """Hides a task's arguments from Dask, which would search them for keys, and checks the worker's version."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work, self._engine = work, engine_digest()

    def __call__(self, *arguments: Any) -> Any:
        if engine_digest() != self._engine:
            raise DriftscanError("a worker runs another version of driftscan. Install the same one on all.")
        with _ONE_AT_A_TIME:
            return self._work(*arguments)


def _with_memory(work: Spilling[Item, Result], name: str, batch: list[Item]) -> tuple[Result, bytes]:
    spill = io.BytesIO()
    return work(batch, spill, name), spill.getvalue()
