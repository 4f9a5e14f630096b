"""Render docs/images/flow.webp, RGB beside scene flow: `python docs/gallery/animation.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import dynact4d
from dynact4d.manifest.load import load_manifest
from dynact4d.pipeline.render import render
from dynact4d.viewer.colours import colour_flow
from dynact4d.viewer.footage import TrueFootage, survey
from dynact4d.viewer.legends import flow_legend, title_legend
from dynact4d.viewer.pictures import crop_around, paint, side_by_side

IMAGE = Path(__file__).parents[1] / "images" / "flow.webp"
HEIGHT, FIRST, STEP, SHOWN_FPS = 440, 20, 2, 25
MANIFEST = """
name: animation
resolution: [1600, 900]
fps: 60
store: compact
takes:
  - id: pirouette
    character: c01
    garment: long_dress
    action: dance_ballet
    environment: studio
    seconds: 2.7
    cameras: {ring: 1}
"""


def animate(root: Path) -> None:
    footage = TrueFootage(dynact4d.load(root)["pirouette/cam0"])
    scale, covered = survey(footage, samples=32)
    window, legends = crop_around(covered).slices, [title_legend("RGB"), flow_legend(scale.flow_limit)]
    pictures = []
    for frame in footage.frames[FIRST::STEP]:
        shot = footage.shot(frame)
        assert shot.flow is not None
        flow = paint(shot.mask, colour_flow(shot.flow[shot.mask], scale.flow_limit))
        pictures.append(Image.fromarray(side_by_side([shot.rgb[window], flow[window]], legends, HEIGHT)))
    pictures[0].save(IMAGE, save_all=True, append_images=pictures[1:], duration=1000 // SHOWN_FPS, quality=72)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        Path(folder, "animation.yaml").write_text(MANIFEST, encoding="utf-8")
        render(load_manifest(Path(folder, "animation.yaml")), Path(folder, "dataset"))
        animate(Path(folder, "dataset"))
