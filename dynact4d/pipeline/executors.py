"""The places where a job can run: this process, worker processes, or a Ray cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol

from dynact4d.base.errors import InputError
from dynact4d.base.progress import Progress, no_progress

Work = Callable[[Progress], Any]

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class WorkerDied(Exception):
    """The process that ran a job ended without an answer."""


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs can run at once."""

    def submit(self, work: Work, progress: Progress) -> Future[Any]:
        """Start work in a free slot. The future raises `WorkerDied` if its process does."""

    def close(self) -> None:
        """Stop at once, whatever is still running."""


class InProcess:
    slots = 1

    def submit(self, work: Work, progress: Progress) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(work(progress))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        """Nothing outlives `submit`."""


class _Worker:
    """One process in a pool of its own, so that its death costs no other job."""

    def __init__(self) -> None:
        import loky

        self.progress: Progress = no_progress
        self._reports, sender = loky.backend.get_context().Pipe(duplex=False)
        self._sender = sender
        arguments = sender, os.getpid()
        self.pool = loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=arguments, env=_ONE_THREAD
        )
        threading.Thread(target=self._relay, daemon=True).start()

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)
        self._sender.close()

    def _relay(self) -> None:
        with self._reports, suppress(EOFError, OSError):
            while True:
                frames = self._reports.recv()
                self.progress(frames)


class Processes:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []

    def submit(self, work: Work, progress: Progress) -> Future[Any]:
        from loky import BrokenProcessPool

        if not self._idle:
            self._workers.append(_Worker())
            self._idle.append(self._workers[-1])
        worker = self._idle.pop()
        worker.progress = progress
        try:
            running = worker.pool.submit(_run_in_worker, work)
        except BrokenProcessPool:
            return self.submit(work, progress)

        def release(done: Future[Any]) -> None:
            if not isinstance(done.exception(), BrokenProcessPool):
                self._idle.append(worker)

        running.add_done_callback(release)
        return _translated(running, (BrokenProcessPool,))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


class RayCluster:
    """Every node needs this package, and the dataset's folder and the manifest's files at the same paths."""

    def __init__(self, address: str, slots: int | None) -> None:
        if address == "local":
            raise InputError("--ray takes the address of a running cluster; leave it out to use this machine")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError as error:
            raise InputError("--ray needs Ray: install this package with its `ray` extra") from error
        self._ray, self._limit, self._connected_here = ray, slots, not ray.is_initialized()
        if self._connected_here:
            try:
                ray.init(address=address, logging_level="ERROR", log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise InputError(f"cannot join a Ray cluster at {address}: {error}") from error
        settings = {key: value for key, value in os.environ.items() if key.startswith("DYNACT4D_")}
        environment = {"env_vars": settings | _ONE_THREAD}
        self._task = ray.remote(num_cpus=1, max_retries=0, runtime_env=environment)(_run_on_node)

    @property
    def slots(self) -> int:
        return self._limit or max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def submit(self, work: Work, progress: Progress) -> Future[Any]:
        errors = self._ray.exceptions
        deaths = (
            errors.WorkerCrashedError,
            errors.NodeDiedError,
            errors.ObjectLostError,
            errors.OutOfMemoryError,
        )
        return _translated(self._task.remote(work).future(), deaths)

    def close(self) -> None:
        if self._connected_here:
            self._ray.shutdown()


def _translated(source: Future[Any], deaths: tuple[type[Exception], ...]) -> Future[Any]:
    """A future with the outcome of `source`, whose backend reports a dead process by one of `deaths`."""
    future: Future[Any] = Future()

    def settle(done: Future[Any]) -> None:
        if (error := done.exception()) is None:
            future.set_result(done.result())
        else:
            future.set_exception(
                WorkerDied() if isinstance(error, deaths) else getattr(error, "cause", error)
            )

    source.add_done_callback(settle)
    return future


def _run_on_node(work: Work) -> Any:
    return work(no_progress)


_report: Progress = no_progress


def _run_in_worker(work: Work) -> Any:
    return work(_report)


def _start_worker(reports: Any, parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    global _report
    _report = reports.send
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
