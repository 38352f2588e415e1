"""Independent pieces of work on threads, with a progress bar."""

import threading
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_RESULTS_AHEAD_PER_THREAD = 3


def run_each(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, label: str | None = None
) -> Generator[Result, None, None]:
    """`work(item)` for each item, in order. With a `label`, a terminal shows a progress bar.

    Unlike joblib's own generator, this one stays only a few results ahead of its consumer, and
    leaves no thread at work when it fails or is abandoned.
    """
    threads = min(effective_n_jobs(jobs), len(items)) or 1
    ahead = _RESULTS_AHEAD_PER_THREAD * threads
    changed = threading.Condition()
    taken, running, stopped = 0, 0, False

    def run(index: int) -> list[Result]:
        nonlocal running
        with changed:
            changed.wait_for(lambda: stopped or index < taken + ahead)
            if stopped:
                return []
            running += 1
        try:
            return [work(items[index])]
        finally:
            with changed:
                running -= 1
                changed.notify_all()

    with progress_bar(hidden=label is None) as bar, threadpool_limits(1, "blas"):
        task = bar.add_task(label or "", total=len(items))
        parallel = Parallel(threads, backend="threading", batch_size=1, return_as="generator")
        results = parallel(delayed(run)(index) for index in range(len(items)))
        try:
            for (result,) in results:
                with changed:
                    taken += 1
                    changed.notify_all()
                bar.advance(task)
                yield result
        finally:
            with changed:
                stopped = True
                changed.notify_all()
                changed.wait_for(lambda: not running)
            for _ in results:  # joblib warns of results that nobody took
                pass


def progress_bar(hidden: bool = False) -> Progress:
    """On standard error, and only where that is a terminal or a notebook."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=hidden or not (console.is_terminal or console.is_jupyter),
    )
