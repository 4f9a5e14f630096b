"""FBX files, binary or text, read by `ufbx` in a child process."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.motion.readers import fbx_child
from dynact4d.motion.readers.keyframes import Scene, Track

_PATIENCE_S = 300


def read_fbx(path: Path) -> Scene:
    """The file's nodes and animations, Y up."""
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "scene.json"
        command = [sys.executable, "-P", fbx_child.__file__, str(path), str(copy)]
        try:
            child = subprocess.run(command, capture_output=True, timeout=_PATIENCE_S, check=False)
        except subprocess.TimeoutExpired:
            raise InputError(f"the FBX reader did not finish in {_PATIENCE_S} s") from None
        if child.returncode == fbx_child.REFUSED:
            raise InputError(f"the FBX reader refused it ({child.stderr.decode(errors='replace').strip()})")
        if child.returncode:
            raise InputError(f"the FBX reader crashed (status {child.returncode}); export it as BVH or glTF")
        scene = json.loads(copy.read_bytes())
    animations = {
        name: [
            Track(node, channel, np.array(times), np.array(values)) for node, channel, times, values in tracks
        ]
        for name, tracks in scene["animations"].items()
    }
    return Scene(scene["names"], scene["parents"], np.array(scene["rest"]), animations, scene["fps"])
