"""Disk and time that rendering will take.

Typical rates were measured on the benchmark's own takes. Sizes vary severalfold with framing, print and
speed, so a probe can measure them on a few frames of a take itself.
"""

import math
import tempfile
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from dynact4d.base.progress import Progress, no_progress
from dynact4d.dataset.sizes import Sizes, extrapolate
from dynact4d.dataset.user_files import UserSurface
from dynact4d.dataset.writer import DatasetWriter
from dynact4d.engines.protocol import get_engine
from dynact4d.manifest.cameras import RigSpec
from dynact4d.manifest.rigs import place_cameras
from dynact4d.manifest.schema import Manifest, Take
from dynact4d.pipeline.recipes import take_settings

_FULL_HD = 1920 * 1080
_PERSON_VERTICES = 23_000
_PROBE_FRAMES = 16
_PROBE_MOMENTS = (0.15, 0.5, 0.85)
_SECONDS_A_FRAME = {"native": 0.022, "blender": 40.0, "unreal": 0.3}


@dataclass(frozen=True)
class Seconds:
    """One core's time to stage a take, and for one camera to film it and to write its G-buffers."""

    stage: float
    film: float
    gbuffers: float


def typical_sizes(manifest: Manifest, take: Take) -> Sizes:
    area, bulk, frames = _area(take), _bulk(take), take.frames
    video = (24_000 + 90_000 * _moving_share(take)) * area**0.75
    rgb = video if manifest.rgb == "mp4" else 2.2e6 * area**0.9
    # An outside engine's depth of the whole image is kept beside the G-buffers.
    gbuffer = 1.3e6 * area + 3.5e6 * area * (manifest.engine != "native")
    return Sizes((500_000 + 71_000 * frames) * bulk, rgb * frames, gbuffer * frames)


def typical_seconds(manifest: Manifest, take: Take) -> Seconds:
    area, bulk, frames = _area(take), _bulk(take), take.frames
    stage = 0.002 * bulk * frames if take.surface else 2 + 0.011 * frames
    film = _SECONDS_A_FRAME[manifest.engine] * area + 0.12 * _moving_share(take) * area + 0.005 * bulk
    return Seconds(stage + 0.1, (film + 0.001) * frames + 0.6 * area, (0.008 * area + 0.002 * bulk) * frames)


def probe_sizes(manifest: Manifest, take: Take, progress: Progress) -> Sizes:
    """Render a few moments of a take with the native engine, each from another camera, and extrapolate."""
    from dynact4d.engines.native import staging

    length = min(_PROBE_FRAMES, take.frames)
    cameras = place_cameras(take, staging.rough_bounds(take))
    names = list(cameras)
    samples: list[tuple[float, ...]] = []
    with tempfile.TemporaryDirectory() as folder:
        for k, moment in enumerate(_PROBE_MOMENTS):
            first = round(moment * (take.frames - length))
            window = slice(first, first + length)
            shown = {
                name: path if path.fixed else replace(path, camera_from_world=path.camera_from_world[window])
                for name, path in cameras.items()
            }
            writer = DatasetWriter(Path(folder)).take(f"probe{k}", take_settings(manifest, take))
            writer.write_surface(*staging.subject(take, window))
            writer.finish(shown, staging.scenery(take))
            chosen = names if len(names) <= 2 else [names[(k + 3 * j) * len(names) // 6] for j in (0, 1)]
            get_engine("native").film(take, writer, chosen, no_progress)
            samples += [astuple(extrapolate(writer.filmed(name), take.frames)) for name in chosen]
            progress(1 / len(_PROBE_MOMENTS))
    return Sizes(*np.mean(samples, 0))


def _area(take: Take) -> float:
    return math.prod(take.resolution) / _FULL_HD


def _bulk(take: Take) -> float:
    return UserSurface(take.surface.path()).vertex_count / _PERSON_VERTICES if take.surface else 1


def _moving_share(take: Take) -> float:
    if isinstance(take.cameras, RigSpec):
        return (take.cameras.orbit + take.cameras.handheld) / len(take.cameras.ids)
    return sum(len(camera.poses()) > 1 for camera in take.cameras) / len(take.cameras)
