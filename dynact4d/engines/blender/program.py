"""Finding Blender, as its own executable or as a Python that has `bpy`."""

import os
import shutil
from pathlib import Path

from dynact4d.base.errors import InputError

VARIABLE = "DYNACT4D_BLENDER"
_SCRIPT = Path(__file__).with_name("cycles_job.py")


def blender_command() -> list[str]:
    """The command that runs a job."""
    if named := os.environ.get(VARIABLE):
        program = shutil.which(os.path.expanduser(named))
        if program is None:
            raise InputError(f"{VARIABLE}: {named}: no such program")
    else:
        windows = Path(os.environ.get("PROGRAMFILES", "C:/Program Files")).glob(
            "Blender Foundation/*/blender.exe"
        )
        usual = [
            "blender",
            "/Applications/Blender.app/Contents/MacOS/Blender",
            *sorted(windows, reverse=True),
        ]
        program = next(filter(None, (shutil.which(str(one)) for one in usual)), None)
        if program is None:
            raise InputError(
                f"cannot find Blender. Set {VARIABLE} to its executable, or to a Python that has bpy"
            )
    if Path(program).name.lower().startswith("python"):
        return [program, "-P", str(_SCRIPT)]  # Without -P, our cycles.py would hide Blender's.
    return [program, "--background", "--factory-startup", "--python", str(_SCRIPT)]
