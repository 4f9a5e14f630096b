"""Running one job in an engine's own process.

The two sides share a folder, which the variable DYNACT4D_JOB names. We write `job.json`. The engine adds a
byte to `progress` for each frame, may write `question.json` and wait for `answer.json`, and ends by writing
`status.json` with `result` or `error`. An engine that ends without a status has crashed, whatever it returns.
"""

import os
import subprocess
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json, write_json
from dynact4d.base.progress import Progress

FORMAT = 1
ATTEMPTS = 3
TIMEOUT_SECONDS = 3600
"""How long an engine may go without progress. A project's first render compiles shaders for most of this."""

_POLL_SECONDS = 0.05
_CLOSING_SECONDS = 60
_LOG_LINES = 25


@dataclass(frozen=True)
class Launch:
    """A job for an engine.

    Attributes:
        engine: The engine's name in messages.
        settings: The content of `job.json`.
        answer: Gives the reply to the engine's question.
        reset: Undoes what an earlier attempt left. It is called before every attempt.
    """

    engine: str
    command: list[str]
    folder: Path
    settings: dict[str, Any]
    answer: Callable[[Any], Any] | None = None
    reset: Callable[[], None] | None = None

    @property
    def log(self) -> Path:
        return self.folder / "engine.log"


def run(launch: Launch, progress: Progress = lambda count: None) -> Any:
    """The job's result. A crash or a stall is tried again; an error that the engine reports is not."""
    timeout = positive_setting("DYNACT4D_ENGINE_TIMEOUT", TIMEOUT_SECONDS)
    reported = 0

    def reach(count: int) -> None:
        nonlocal reported
        if count > reported:
            progress(count - reported)
            reported = count

    for _ in range(ATTEMPTS):
        ending = _attempt(launch, timeout, reach)
        if (launch.folder / "status.json").exists():
            status = read_json(launch.folder / "status.json")
            if "error" in status:
                raise InputError(f"{launch.engine}: {status['error'].rstrip()}\nIts log is {launch.log}")
            return status["result"]
    raise InputError(
        f"{launch.engine} failed {ATTEMPTS} times, and the last time it {ending}. "
        f"{launch.log} ends:\n{log_tail(launch.log)}"
    )


def log_tail(log: Path) -> str:
    with log.open(encoding="utf-8", errors="replace") as lines:
        return "".join(deque(lines, _LOG_LINES)).rstrip()


def positive_setting(variable: str, default: int) -> int:
    """A whole number above 0 from the environment."""
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"{variable}: expected a whole number above 0, found {text!r}")
    return int(text)


def _attempt(launch: Launch, timeout: int, reach: Callable[[int], None]) -> str:
    """Run the engine once, and say how it ended. It never outlives this call."""
    if launch.reset:
        launch.reset()
    for name in ("status.json", "question.json", "answer.json"):
        (launch.folder / name).unlink(missing_ok=True)
    write_json(launch.folder / "job.json", {"format": FORMAT, **launch.settings})
    (launch.folder / "progress").write_bytes(b"")
    # The engine has a Python of its own, which ours must not steer.
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")
    }
    with launch.log.open("wb") as log:
        try:
            process = subprocess.Popen(
                launch.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**inherited, "DYNACT4D_JOB": str(launch.folder.absolute())},
            )
        except OSError as error:
            raise InputError(
                f"{launch.command[0]}: cannot start {launch.engine}: {error.strerror}"
            ) from error
    try:
        return _watch(launch, process, timeout, reach)
    finally:
        process.kill()
        process.wait()


def _watch(
    launch: Launch, process: subprocess.Popen[bytes], timeout: int, reach: Callable[[int], None]
) -> str:
    question, answer = launch.folder / "question.json", launch.folder / "answer.json"
    seen, deadline = (0, False), time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        count, finished = (
            (launch.folder / "progress").stat().st_size,
            (launch.folder / "status.json").exists(),
        )
        reach(count)
        if process.returncode is not None:
            return f"stopped with exit code {process.returncode} before it had finished"
        if launch.answer and question.exists() and not answer.exists():
            write_json(answer, launch.answer(read_json(question)))
            deadline = time.monotonic() + timeout
        if (count, finished) != seen:
            seen = count, finished
            deadline = time.monotonic() + (min(timeout, _CLOSING_SECONDS) if finished else timeout)
        if time.monotonic() > deadline:
            return f"made no progress for {timeout} s (DYNACT4D_ENGINE_TIMEOUT)"
