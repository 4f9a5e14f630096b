"""Running the job that `dynact4d` started the editor for, then closing the editor."""

from typing import Any

import unreal

from dynact4d_editor import check
from dynact4d_editor.job import Job, JobError
from dynact4d_editor.shoot import Shoot


def run() -> None:
    job = Job()
    try:
        job.require_format()
        if job.settings["task"] == "check":
            job.succeed(check.inspect(job.settings["assets"]))
        elif missing := check.missing_names():
            raise JobError(f"this editor lacks {', '.join(missing)}. Run `dynact4d doctor --engine unreal`")
        else:
            _follow(job, Shoot(job))
    except Exception as error:
        job.fail(error)


def _follow(job: Job, shoot: Shoot) -> None:
    """Keep the editor open, which it otherwise closes when this script returns, until the shoot ends."""

    def tick(seconds: float) -> None:
        try:
            result = shoot.tick()
            if result is None:
                return
            job.succeed(result)
        except Exception as error:
            job.fail(error)
        unreal.unregister_slate_post_tick_callback(handle)
        unreal.EditorPythonScripting.set_keep_python_script_alive(False)

    handle: Any = unreal.register_slate_post_tick_callback(tick)
    unreal.EditorPythonScripting.set_keep_python_script_alive(True)
