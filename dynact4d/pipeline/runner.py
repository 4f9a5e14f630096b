"""Running jobs in order of dependency, with one progress bar, until each has succeeded or failed."""

import sys
import threading
import traceback
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

from dynact4d.base.errors import InputError
from dynact4d.pipeline.executors import Executor, InProcess, Processes, RayCluster, WorkerDied
from dynact4d.pipeline.jobs import Execution, Job

T = TypeVar("T")

_ATTEMPTS = 3
_MOST_FAILURES = 20


class _Bar:
    """Progress by job, so that a job which is retried, or reports nothing, still counts exactly once."""

    def __init__(self, jobs: Sequence[Job[Any]], title: str) -> None:
        self._left = {job.name: job.weight for job in jobs}
        self._total = sum(self._left.values())
        self._lock = threading.Lock()
        self._bar = tqdm(
            total=self._total,
            desc=title,
            bar_format="{l_bar}{bar}| {elapsed} elapsed, {remaining} left",
            smoothing=0,
            mininterval=0.2 if sys.stderr.isatty() else 10,
        )

    def advance(self, name: str, frames: float = float("inf")) -> None:
        with self._lock:
            step = min(frames, self._left[name], self._total - self._bar.n)
            self._left[name] -= step
            self._bar.update(step)

    def close(self) -> None:
        self._bar.close()


def run_jobs(jobs: Sequence[Job[T]], execution: Execution | None = None, *, title: str) -> dict[str, T]:
    """Each job's result by name, in the jobs' order.

    A job whose process dies is tried again. One that fails stops only the jobs that come `after` it; the
    error is raised when all the others are done.
    """
    if not jobs:
        return {}
    followers: dict[str | None, list[Job[T]]] = defaultdict(list)
    for job in jobs:
        followers[job.after].append(job)
    ready = deque(followers[None])
    running: dict[Future[T], Job[T]] = {}
    results: dict[str, T] = {}
    failures: dict[str, BaseException] = {}
    deaths: Counter[str] = Counter()
    with closing(_executor(execution or Execution(), jobs)) as executor, closing(_Bar(jobs, title)) as bar:
        while ready or running:
            while ready and len(running) < executor.slots:
                job = ready.popleft()
                running[executor.submit(job.run, partial(bar.advance, job.name))] = job
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                job, error = running.pop(future), future.exception()
                deaths[job.name] += isinstance(error, WorkerDied)
                if error is None:
                    results[job.name] = future.result()
                    bar.advance(job.name)
                    # Followers go first, so that takes finish one by one and scratch files do not pile up.
                    ready.extendleft(reversed(followers[job.name]))
                elif isinstance(error, WorkerDied) and deaths[job.name] < _ATTEMPTS:
                    ready.appendleft(job)
                else:
                    failures[job.name] = error
    if failures:
        raise _summary({job.name: failures[job.name] for job in jobs if job.name in failures}, len(results))
    return {job.name: results[job.name] for job in jobs}


def _executor(execution: Execution, jobs: Sequence[Job[Any]]) -> Executor:
    if execution.ray:
        return RayCluster(execution.ray, execution.workers)
    parallel = len(jobs) - len({job.after for job in jobs} - {None})
    slots = min(execution.local_workers, parallel)
    return InProcess() if slots == 1 else Processes(slots)


def _summary(failures: dict[str, BaseException], finished: int) -> InputError:
    """One error for all failed jobs, those with the same cause together."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for name, error in failures.items():
        by_cause[_cause(error)].append(name)
    lines = []
    for cause, names in list(by_cause.items())[:_MOST_FAILURES]:
        who = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        lines.append(cause if cause.startswith(who) else f"{who}: {cause}")
    if len(failures) > 1 or finished:
        lines.insert(0, f"{len(failures)} failed and {finished} finished:")
    return InputError("\n".join(lines))


def _cause(error: BaseException) -> str:
    if isinstance(error, WorkerDied):
        return f"its process died {_ATTEMPTS} times; if memory ran out, try fewer --workers"
    if isinstance(error, InputError | OSError | MemoryError):
        return str(error) or "out of memory"
    # Anything else is a fault in code, ours or a method's, and its author needs the traceback.
    return "".join(traceback.format_exception(error))
