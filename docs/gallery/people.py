"""Render docs/images/cast.jpg and garments.jpg with the native engine: `python docs/gallery/people.py`."""

from collections import deque
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dynact4d.actors.actor import build_actor
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.base.arrays import Array
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.renderer import Renderer
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix, look_at
from dynact4d.manifest.schema import EnvironmentSpec
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec

IMAGES = Path(__file__).parents[1] / "images"
FPS = 60
DISTANCE_M = 4.0
# What each of the cast wears for their portrait.
CAST = {
    "c01": "long_dress", "c02": "sportswear", "c03": "open_coat", "c04": "suit", "c05": "short_skirt",
    "c06": "hoodie", "c07": "robe", "c08": "tshirt_jeans", "c09": "sportswear", "c10": "loose_shirt",
}  # fmt: skip
# Who shows each garment, in which action, and how many seconds into it.
GARMENTS = {
    "sportswear": ("c09", "run", 1.5),
    "tshirt_jeans": ("c02", "walk", 1.5),
    "suit": ("c08", "walk", 2.0),
    "hoodie": ("c06", "jump", 1.0),
    "loose_shirt": ("c10", "dance_salsa", 2.0),
    "short_skirt": ("c05", "dance_salsa", 2.5),
    "long_dress": ("c03", "dance_ballet", 2.5),
    "open_coat": ("c04", "run", 2.0),
    "robe": ("c07", "martial_arts", 2.0),
    "tutu": ("c01", "dance_ballet", 1.5),
}
STUDIO = build_environment(EnvironmentSpec(name="studio"))


class Sitting:
    """A dressed character, simulated up to one moment and turned to face the studio's front."""

    def __init__(self, character: str, garment: str, action: str, seconds: float) -> None:
        self.actor = build_actor(CharacterSpec.named(character), GarmentSpec.named(garment))
        spec = ActionSpec.model_validate(action)
        motion = perform(spec, self.actor.rig, frames=round(seconds * FPS), fps=FPS, seed=0)
        vertices, joints = deque(self.actor.animate(motion), maxlen=1).pop()
        left = complex(*(joints[1] - joints[2])[:2])
        left /= abs(left)
        turn = np.array([[left.real, -left.imag, 0], [left.imag, left.real, 0], [0, 0, 1]])
        self.vertices, self.joints = (
            (points - joints[0] * [1, 1, 0]) @ turn for points in (vertices, joints)
        )

    def photograph(self, target: Array, span_m: float, width: int, height: int) -> Image.Image:
        """A picture that spans `span_m` from top to bottom at `target` (3,), taken at twice its size."""
        focal = 2 * height * DISTANCE_M / span_m
        position = target + DISTANCE_M * np.array([-0.12, -0.99, 0.07])
        K = intrinsic_matrix(focal, focal, width, height)
        camera = CameraPath(K, look_at(position, target)[None], 2 * width, 2 * height)
        rgb, _ = next(
            Renderer(STUDIO, self.actor.topology, self.actor.look, [camera]).render(0, self.vertices)
        )
        return Image.fromarray(rgb).reduce(2)


def captioned(picture: Image.Image, text: str) -> Image.Image:
    corner, font = (8, picture.height - 10), ImageFont.load_default(16)
    ImageDraw.Draw(picture).text(corner, text, "white", font, "ls", stroke_width=2, stroke_fill="#303030")
    return picture


def save_sheet(rows: list[list[Image.Image]], name: str) -> None:
    Image.fromarray(np.vstack([np.hstack(row) for row in rows])).save(
        IMAGES / name, quality=86, subsampling=0
    )


def main() -> None:
    faces, figures = [], []
    for character, garment in CAST.items():
        sitting = Sitting(character, garment, "idle_gesture", 0.5)
        faces.append(sitting.photograph(sitting.joints[15] + [0, 0, 0.05], 0.39, 180, 220))
        figures.append(captioned(sitting.photograph(np.array([0, 0, 0.96]), 2.2, 180, 440), character))
    save_sheet([faces, figures], "cast.jpg")
    outfits = [
        captioned(Sitting(who, garment, *moment).photograph(np.array([0, 0, 0.98]), 2.3, 360, 480), garment)
        for garment, (who, *moment) in GARMENTS.items()
    ]
    save_sheet([outfits[:5], outfits[5:]], "garments.jpg")


if __name__ == "__main__":
    main()
