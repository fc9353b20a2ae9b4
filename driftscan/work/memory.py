"""Tunes the garbage collector of a process that is our own: the command's, or a worker's."""

import gc


def collect_seldom() -> None:
    """A batch makes millions of objects that all live until it ends, so frequent collections find nothing."""
    gc.set_threshold(500_000, 5, 10)
