"""How much further a planted foot slides in each take than in its source clip.

    python benchmarks/foot_slide.py [MANIFEST]

A foot's slide in a frame is the horizontal move of its ankle or of its ball, whichever is less, since a foot
may pivot on either. It counts as planted where the source has it within 4 cm of the floor and sliding slower
than 0.3 m/s. The source is read unfiltered, at the body's size and the take's tempo. The retargeting's own
idea of contact plays no part. A jolt is the change in a joint's step from one frame to the next.
"""

import sys
import time
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import maximum_filter1d

from dynact4d.actors.body import build_body
from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import Rig
from dynact4d.manifest.load import load_manifest
from dynact4d.motion.clip import ANKLES, BALLS, KNEES, PELVIS
from dynact4d.motion.importing import open_capture
from dynact4d.motion.perform import Motion, perform
from dynact4d.motion.skeleton import Skeleton
from dynact4d.motion.spec import ActionSpec

LIMIT_MM = 2.0
_FEET = [ANKLES, BALLS]
_ANKLE_ABOVE_BALL = 0.05


@dataclass(frozen=True)
class Slide:
    """Millimetres a frame, in each frame and foot that is planted."""

    source: Array
    take: Array


def _slides(before: Array, after: Array) -> Array:
    """Millimetres (T, 2), from the ankles and balls (T, 2, 2, 3) of both feet."""
    return 1000 * np.linalg.norm((after - before)[..., :2], axis=-1).min(axis=1)


def measure(action: ActionSpec, rig: Rig, motion: Motion) -> Slide:
    """Compare a performance of a clip file with the file."""
    capture, calibration = open_capture(action)
    first, last = action.frames or (1, capture.frames)
    frames = np.arange(first - 1, last)
    feet = calibration.poses(frames)[1][:, _FEET] * Skeleton(rig).scale
    feet = feet[:, :, ::-1] if action.mirror else feet
    source = make_interp_spline(frames / (action.clip_fps or capture.fps), feet, k=1)
    now, step = motion.source_seconds[1:], action.tempo / motion.fps
    slides = _slides(source(now - step), source(now))
    heights = (source(now)[..., 2] - [[_ANKLE_ABOVE_BALL], [0]]).min(axis=1)
    planted = (heights < np.quantile(heights.min(axis=1), 0.2) + 0.04) & (slides < 300 * step)
    played = motion.joints[:, _FEET]
    return Slide(slides[planted], _slides(played[:-1], played[1:])[planted])


def main(manifest: str = "dynact4d") -> int:
    """Print the worst take on each line. Fails if the excess in any frame reaches the limit."""
    lines: dict[str, list[tuple[float, str]]] = {}
    for take in load_manifest(manifest).takes:
        if take.character is None or take.action is None or take.action.file is None:
            continue
        rig = build_body(take.character).rig
        started = time.process_time()
        motion = perform(take.action, rig, frames=take.frames, fps=take.fps, seed=take.seed)
        seconds = time.process_time() - started
        slide = measure(take.action, rig, motion)
        excess = slide.take - slide.source
        jolts = 1000 * np.linalg.norm(np.diff(motion.joints, 2, axis=0), axis=2)
        at_seam = maximum_filter1d(np.diff(motion.source_seconds)[1:] < 0, 9)
        figures = {
            "excess slide, mean (mm a frame)": excess.mean(),
            "excess slide, worst frame (mm)": excess.max(),
            "slide in the source, mean (mm a frame)": slide.source.mean(),
            "slide in the take, mean (mm a frame)": slide.take.mean(),
            "largest jolt of any joint (mm)": jolts.max(),
            "the same within 4 frames of a seam (mm)": jolts[at_seam].max(initial=0),
            "largest jolt of a knee (mm)": jolts[:, KNEES].max(),
            "largest jolt of the pelvis (mm)": jolts[:, PELVIS].max(),
            "pelvis from the origin (m)": np.linalg.norm(motion.joints[:, 0, :2], axis=1).max(),
            "perform(), CPU time (s)": seconds,
        }
        for name, value in figures.items():
            lines.setdefault(name, []).append((float(value), take.id))
    for name, values in lines.items():
        median, (worst, take_id) = np.median([value for value, _ in values]), max(values)
        print(f"{name:44} median {median:6.2f}   worst {worst:6.2f}   {take_id} (of {len(values)} takes)")
    return int(max(lines["excess slide, worst frame (mm)"])[0] >= LIMIT_MM)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
