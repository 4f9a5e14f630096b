"""The folder through which `dynact4d` hands the editor a job and hears back."""

import json
import os
import time
import traceback
from pathlib import Path
from typing import Any

FORMAT = 1
ANSWER_SECONDS = 600


class JobError(Exception):
    """Something in the project or the manifest that its user can put right."""


class Job:
    """The job that the environment variable DYNACT4D_JOB names."""

    def __init__(self) -> None:
        self.folder = Path(os.environ["DYNACT4D_JOB"])
        self.settings = self._read("job.json")
        self._parent = os.getppid()

    def require_format(self) -> None:
        if self.settings["format"] != FORMAT:
            raise JobError(
                f"this plugin reads jobs of format {FORMAT}, not {self.settings['format']}. "
                "Update it with `dynact4d install-plugin`"
            )

    def ask(self, question: Any) -> Any:
        """Put a question to `dynact4d`, and wait for its answer."""
        self._write("question.json", question)
        deadline = time.monotonic() + ANSWER_SECONDS
        while not (self.folder / "answer.json").exists():
            if time.monotonic() > deadline:
                raise JobError("dynact4d stopped answering")
            time.sleep(0.05)
        return self._read("answer.json")

    def advance(self) -> None:
        """Report one more frame. The file's length is the count, so a reader never sees half an update."""
        if os.getppid() != self._parent:
            os._exit(1)  # dynact4d was killed, and its next run must have the project to itself.
        with (self.folder / "progress").open("ab") as file:
            file.write(b".")

    def succeed(self, result: Any) -> None:
        self._write("status.json", {"result": result})

    def fail(self, error: Exception) -> None:
        text = str(error) if isinstance(error, JobError) else "".join(traceback.format_exception(error))
        self._write("status.json", {"error": text})

    def _read(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def _write(self, name: str, content: Any) -> None:
        partial = self.folder / f"{name}.partial"
        partial.write_text(json.dumps(content), encoding="utf-8")
        partial.replace(self.folder / name)
