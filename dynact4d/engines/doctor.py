"""Checking that an engine works on this machine, by rendering five frames and reporting each step."""

import platform
import shutil
from collections.abc import Generator, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import imageio.v3 as iio
import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.dataset.reader import Dataset
from dynact4d.dataset.writer import DatasetWriter, TakeSettings
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.outside.launch import log_tail
from dynact4d.engines.protocol import get_engine
from dynact4d.engines.unreal.editor import VERSIONS
from dynact4d.engines.unreal.project import Project
from dynact4d.engines.unreal.survey import survey
from dynact4d.geometry.camera import look_at
from dynact4d.manifest.cameras import CameraSpec
from dynact4d.manifest.schema import Take

FRAMES = 5
RESOLUTION = (480, 360)
_LIVELY = ("run", "dance_salsa", "martial_arts", "walk")


class Finding(NamedTuple):
    ok: bool
    text: str


def examine(engine: str, takes: list[Take], folder: Path) -> Iterator[Finding]:
    """Try one of `takes`. `folder` gets the engine's logs, and the first frame as `frame.png`."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("dynact4d", "numpy", "numba"))
    yield Finding(True, f"{platform.platform()}, Python {platform.python_version()}, {libraries}")
    try:
        if engine == "blender":
            yield Finding(True, f"Blender: {blender_command()[0]}")
        if engine == "unreal":
            takes = yield from _unreal(takes, folder)
        yield from _trial(
            engine, max(takes, key=lambda take: take.attributes.get("action") in _LIVELY), folder
        )
    except InputError as error:
        yield Finding(False, str(error))
        for log in sorted(folder.rglob("engine.log"), key=lambda log: log.stat().st_mtime)[-1:]:
            if (tail := log_tail(log)) not in str(error):
                yield Finding(False, f"the engine's log ends:\n{tail}")


def _unreal(takes: list[Take], folder: Path) -> Generator[Finding, None, list[Take]]:
    """Check the project and its editor. Returns the takes that it can render."""
    project = Project.of(takes[0].unreal)
    yield Finding(True, f"project: {project.file}")
    yield Finding(True, f"editor: {project.editor()}")
    project.require_plugin()
    state = "as shipped" if project.plugin_is_current() else "changed, or from another release"
    yield Finding(True, f"plugin: {project.plugin} ({state})")
    found = survey(project, takes, folder / "check")
    supported = found.version.startswith(tuple(f"{one}." for one in VERSIONS))
    yield Finding(supported, f"version: {found.version}; the plugin is written for {', '.join(VERSIONS)}")
    for kind, names in found.missing.items():
        yield Finding(not names, "\n".join([f"missing {kind}: {len(names) or 'none'}", *names]))
    if not found.ready:
        raise InputError("no take has all of its assets, so there is nothing to render")
    yield Finding(True, f"takes that have all of their assets: {len(found.ready)} of {len(takes)}")
    return found.ready


def _trial(engine: str, take: Take, folder: Path) -> Iterator[Finding]:
    """Render from a camera that is turned about all three axes, so that no wrong sign can hide."""
    width, height = RESOLUTION
    pose = look_at([2.2, -3.2, 2.1], [0, 0, 0.95], roll=0.2)
    intrinsics = (1.6 * height, 1.6 * height, width / 2, height / 2)
    camera = CameraSpec(id="tilted", intrinsics=intrinsics, camera_from_world=pose.tolist())
    changes: dict[str, Any] = {"seconds": FRAMES / take.fps, "cameras": (camera,), "resolution": RESOLUTION}
    take = Take.model_construct(**{name: getattr(take, name) for name in Take.model_fields} | changes)
    root = folder / "dataset"
    shutil.rmtree(root, ignore_errors=True)
    dataset = DatasetWriter.open(root, name="doctor", version="1", engine=engine, sequences=take.sequences)
    writer, renderer = dataset.take(take.id, TakeSettings(take.fps, take.attributes)), get_engine(engine)
    renderer.prepare([take])
    renderer.stage(take, writer, lambda count: None)
    renderer.film(take, writer, take.camera_ids, lambda count: None)
    sequence = Dataset(root)[take.sequences[0]]
    iio.imwrite(folder / "frame.png", sequence.rgb(0))
    rendered_by = sequence.notes.get("renderer", "the native engine")
    yield Finding(True, f"rendered {FRAMES} frames of {take.id} with {rendered_by}: {folder / 'frame.png'}")
    if gate := sequence.notes.get("gate"):
        parts = [_figures(name, figures) for name, figures in gate["parts"].items()]
        yield Finding(True, "\n".join([_figures("depth gate passed", gate), *parts]))
        moving = gate["moving_pixels"]
        yield Finding(moving > 0, f"frame timing was checked on {moving:,} moving pixels")


def _figures(title: str, figures: dict[str, Any]) -> str:
    median, p95 = np.array([figures["median_mm"], figures["p95_mm"]], float)
    return (
        f"{title}: {figures['pixels']:,} pixels, median {median:.4f} mm, 95th percentile {p95:.4f} mm, "
        f"{figures['hidden']:.1%} hidden, {figures['see_through']:.1%} see-through"
    )
