"""Render docs/images/environments.jpg, and print what it cost: `python docs/gallery/places.py`."""

import time
from itertools import islice

import numpy as np
from people import FPS, captioned, save_sheet
from PIL import Image

from dynact4d.actors.actor import build_actor
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.renderer import Renderer
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix, look_at
from dynact4d.geometry.mesh import Mesh
from dynact4d.geometry.raster import rasterise
from dynact4d.manifest.schema import EnvironmentSpec
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec

SKIPPED_FRAMES, TIMED_FRAMES = 120, 15
# Who performs what in each place, and which two of the eight cameras are shown.
SCENES = {
    "studio": ("c03", "long_dress", "dance_ballet", (6, 3)),
    "room": ("c05", "short_skirt", "dance_salsa", (4, 7)),
    "park": ("c04", "open_coat", "walk", (2, 0)),
}
CAMERAS = [
    CameraPath(
        intrinsic_matrix(1650, 1650, 960, 540),
        look_at((4.2 * np.sin(turn), -4.2 * np.cos(turn), 1.3), (0, 0, 1.1))[None],
        1920,
        1080,
    )
    for turn in np.radians(np.arange(0, 360, 45) + 10)
]


def film(name: str, character: str, garment: str, action: str) -> list[Image.Image]:
    """The last frame from every camera, after printing a row of CPU times."""
    actor = build_actor(CharacterSpec.named(character), GarmentSpec.named(garment))
    motion = perform(
        ActionSpec.model_validate(action),
        actor.rig,
        frames=SKIPPED_FRAMES + TIMED_FRAMES + 1,
        fps=FPS,
        seed=0,
    )
    frames = [v - joints[0] * (1, 1, 0) for v, joints in islice(actor.animate(motion), SKIPPED_FRAMES, None)]
    other = build_environment(EnvironmentSpec(name="random"))
    next(
        Renderer(other, actor.topology, actor.look, CAMERAS[:1]).render(0, frames[0])
    )  # Loads compiled code.

    clock = [time.process_time()]
    renderer = Renderer(build_environment(EnvironmentSpec(name=name)), actor.topology, actor.look, CAMERAS)
    for frame, vertices in enumerate(frames):
        clock.append(time.process_time())
        pictures = [rgb for rgb, _ in renderer.render(frame, vertices)]
    setup, first, *later = 1000 * np.diff([*clock, time.process_time()])
    mesh = Mesh(frames[-1], actor.topology.faces)
    pixels = np.mean([len(rasterise(path.at(0), mesh)) for path in CAMERAS])
    print(
        f"{name}: {len(mesh.vertices):,} vertices on {pixels:,.0f} pixels; set-up {setup:.0f} ms; a camera's "
        f"first frame {first / len(CAMERAS):.0f} ms, later frames {np.mean(later) / len(CAMERAS):.1f} ms"
    )
    return [Image.fromarray(rgb).reduce(3) for rgb in pictures]


def main() -> None:
    rows: list[list[Image.Image]] = [[], []]
    for name, (character, garment, action, (upper, lower)) in SCENES.items():
        pictures = film(name, character, garment, action)
        rows[0].append(pictures[upper])
        rows[1].append(captioned(pictures[lower], name))
    save_sheet(rows, "environments.jpg")


if __name__ == "__main__":
    main()
