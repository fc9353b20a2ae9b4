"""Changes an output folder by renames alone, so that a kill or a full disk leaves its store and report whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from driftscan.model.scan import DRAFTS, FINDINGS, FLEET, INDEX, LOCK, PAGES, STORE
from driftscan.report.findings_json import findings_json
from driftscan.report.pages import write_html
from driftscan.store.database import copy_store
from driftscan.store.scan import Scan
from driftscan.work.runner import Progress

WAITING = "Waiting for another scan of this folder to end"
_PAGE = f"{'[0-9a-f]' * 20}.html"


@contextmanager
def drafting(out: Path, progress: Progress, with_store: bool = True) -> Iterator[Path]:
    """Give a private folder with a copy of the store, and publish what it holds at the end.

    Whoever has the old store open keeps reading it. A second writer waits for the first.
    """
    out.mkdir(parents=True, exist_ok=True)
    lock, drafts = FileLock(out / LOCK), out / DRAFTS
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress(WAITING, 0, 0)
        lock.acquire()
    try:
        shutil.rmtree(drafts, ignore_errors=True)  # a killed scan leaves it behind
        drafts.mkdir(mode=0o700)
        if with_store and (out / STORE).exists():
            copy_store(out / STORE, drafts / STORE)
        yield drafts
        _publish(drafts, out)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        lock.release()


def write_report(scan: Scan, drafts: Path, out: Path) -> None:
    (drafts / FINDINGS).write_bytes(findings_json(scan))
    write_html(scan, drafts, out)


def _publish(drafts: Path, out: Path) -> None:
    """The pages go first and the old ones last, so that either overview finds all that it links to."""
    (out / PAGES).mkdir(exist_ok=True)
    current = {page.replace(out / PAGES / page.name) for page in list((drafts / PAGES).iterdir())}
    for name in (FINDINGS, FLEET, INDEX):
        (drafts / name).replace(out / name)
    if (drafts / STORE).exists():
        (out / f"{STORE}.wal").unlink(missing_ok=True)
        (drafts / STORE).replace(out / STORE)
    for page in set((out / PAGES).glob(_PAGE)) - current:
        page.unlink()
