"""Having Cycles path-trace one camera of a stored take."""

import socket
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from dynact4d.base.arrays import Array
from dynact4d.base.files import cache_dir, require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset.exr import read_exr
from dynact4d.dataset.take import StoredTake
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.native.bare_look import bare_look
from dynact4d.engines.native.lighting import tone_map
from dynact4d.engines.native.scenery import Environment
from dynact4d.engines.outside import launch
from dynact4d.engines.outside.footage import Footage
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.camera import CameraPath

_SCRATCH_BYTES_PER_PIXEL = 6


class CyclesFootage(Footage):
    """Each frame is one EXR of Cycles' passes. Its linear colour gets the native engine's tone curve."""

    depth_channel = "layer.Depth.Z"

    def rgb(self, frame: int) -> Array:
        return tone_map(self._pass(frame, "Combined", "RGB"))

    def optical_flow(self, frame: int) -> Array:
        """(H, W, 2) pixels moved right and down by the next frame. It is exact only at one sample."""
        return self._pass(frame, "Vector", "ZW") * (-1, 1)

    def _pass(self, frame: int, name: str, channels: str) -> Array:
        passes, _ = read_exr(self.colour / f"{frame:06d}.exr")
        return np.stack(
            [passes[f"layer.{name}.{channel}"] for channel in channels], axis=-1, dtype=np.float32
        )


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
    """Fill `folder` with what `CyclesFootage` reads, and say what rendered it. `vectors` adds flow."""
    command, count = blender_command(), len(take.vertices(0))
    require_space(
        folder, take.frames * (12 * count + _SCRATCH_BYTES_PER_PIXEL * camera.width * camera.height)
    )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "surface.bin").open("wb") as file:
        for frame in range(take.frames):
            file.write(take.vertices(frame).astype(np.float32).tobytes())
    look, lighting = look or bare_look(take.mesh(0)), environment.lighting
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
                "direction": lamp.direction.tolist(),
                "irradiance": lamp.irradiance.tolist(),
                "radius": float(lamp.radius),
                "is_sun": lamp is lighting.sun,
            }
            for lamp in lighting.sources
        ],
    }
    # Blender uses every core and GPU, so a machine runs one at a time while other workers store results.
    with FileLock(cache_dir() / f"blender-{socket.gethostname()}.lock"):
        return str(launch.run(launch.Launch("Blender", command, folder, settings), progress)["renderer"])


def _look_arrays(name: str, look: Look) -> dict[str, Any]:
    textures = {f"{name}_texture_{index}": material.texture for index, material in enumerate(look.materials)}
    return {f"{name}_uv": look.uv, f"{name}_material": look.material, **textures}


def _materials(look: Look | None, glowing: set[int]) -> list[dict[str, Any]]:
    return [
        {"kind": material.kind, "roughness": float(material.roughness), "glows": index in glowing}
        for index, material in enumerate(look.materials if look else ())
    ]
