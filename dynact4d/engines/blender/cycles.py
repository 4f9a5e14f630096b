"""Having Cycles path-trace one camera of a stored take."""

import socket
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from dynact4d.base.files import cache_dir, require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset.take import StoredTake
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.native.scenery import Environment
from dynact4d.engines.outside import launch
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.camera import CameraPath

_SCRATCH_BYTES_PER_PIXEL = 4


def path_trace(
    folder: Path,
    take: StoredTake,
    camera: CameraPath,
    look: Look | None,
    environment: Environment,
    *,
    samples: int,
    vectors: bool = False,
    progress: Progress = lambda count: None,
) -> str:
    """Fill `folder` with each frame's PNG and depth EXR, and say what rendered them.

    With `vectors`, the EXR also holds Cycles' own forward optical flow, in channels U and V.
    """
    command, count = blender_command(), len(take.vertices(0))
    require_space(
        folder, take.frames * (12 * count + _SCRATCH_BYTES_PER_PIXEL * camera.width * camera.height)
    )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "surface.bin").open("wb") as file:
        for frame in range(take.frames):
            file.write(take.vertices(frame).astype(np.float32).tobytes())
    lighting = environment.lighting
    arrays: dict[str, Any] = {
        "world_from_camera": np.linalg.inv(camera.camera_from_world),
        "sky": lighting.sky,
        "backdrop": lighting.backdrop,
        "subject_faces": take.topology.faces,
        **_look_arrays("subject", look),
    }
    glowing: set[int] = set()
    if environment.mesh is not None and environment.look is not None:
        scenery = {"tint": environment.tint, "glow": environment.glow, "shell": environment.shell}
        arrays |= {f"scenery_{name}": array for name, array in (environment.mesh._asdict() | scenery).items()}
        arrays |= _look_arrays("scenery", environment.look)
        glowing = set(environment.look.material[environment.glow[environment.mesh.faces].any(axis=1)])
    np.savez(folder / "scene.npz", **arrays)
    settings = {
        "frames": take.frames,
        "vertex_count": count,
        "samples": samples,
        "vectors": vectors,
        "resolution": [camera.width, camera.height],
        "intrinsics": camera.K[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
        "subject": _materials(look, set()),
        "scenery": _materials(environment.look, glowing),
        "lamps": [
            {
                "direction": np.asarray(lamp.direction).tolist(),
                "irradiance": np.asarray(lamp.irradiance).tolist(),
                "radius": float(lamp.radius),
                "is_sun": lamp is lighting.sun,
            }
            for lamp in (lighting.sun, *lighting.lamps)
            if lamp is not None
        ],
    }
    # Blender uses every core and GPU, so a machine runs one at a time while other workers store results.
    with FileLock(cache_dir() / f"blender-{socket.gethostname()}.lock"):
        return str(launch.run(launch.Launch("Blender", command, folder, settings), progress)["renderer"])


def _look_arrays(name: str, look: Look | None) -> dict[str, Any]:
    if look is None:
        return {}
    textures = {f"{name}_texture_{index}": material.texture for index, material in enumerate(look.materials)}
    return {f"{name}_uv": look.uv, f"{name}_material": look.material, **textures}


def _materials(look: Look | None, glowing: set[int]) -> list[dict[str, Any]]:
    return [
        {"kind": material.kind, "roughness": float(material.roughness), "glows": index in glowing}
        for index, material in enumerate(look.materials if look else ())
    ]
