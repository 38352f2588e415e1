"""Independent pieces of work on threads, with a progress bar."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import islice
from typing import TypeVar

from joblib import effective_n_jobs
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

    It stays only a few results ahead of its consumer, and leaves no thread at work when it fails
    or is abandoned. joblib's generator does neither.
    """
    threads = min(effective_n_jobs(jobs), len(items)) or 1
    with progress_bar(hidden=label is None) as bar, threadpool_limits(1, "blas"):
        task = bar.add_task(label or "", total=len(items))
        pool = ThreadPoolExecutor(threads)
        futures = (pool.submit(work, item) for item in items)
        try:
            pending = deque(islice(futures, _RESULTS_AHEAD_PER_THREAD * threads))
            while pending:
                result = pending.popleft().result()
                pending.extend(islice(futures, 1))
                bar.advance(task)
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def progress_bar(hidden: bool = False) -> Progress:
    """On standard error, and only where that is a terminal or a notebook."""
    console = Console(stderr=True)
    has_widgets = console.is_jupyter and find_spec("ipywidgets")  # without them rich only warns
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=hidden or not (console.is_terminal or has_widgets),
    )
