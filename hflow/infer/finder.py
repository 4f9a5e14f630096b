"""Finds the person by the network's own mask: on the whole frame first, then closer and closer."""

import itertools
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from hflow.data import boxes
from hflow.data.augment import prompts_for
from hflow.data.views import still_view
from hflow.infer.records import Shot
from hflow.infer.runner import Runner

GROUP = 4  # frames that share one look at the whole image
ZOOMS = (1.9, 1.35)  # of each closer look, over the box found before it
LIMB_GAP = 5  # cells that may part a limb from the body


def main_blob(probability: Array, view: Array, near: Array | None) -> Array | None:
    """The box of the likeliest person in a mask (G, G) over the box `view`, favouring one `near` a box."""
    found = (probability > min(0.4, 0.5 * probability.max())).astype(np.uint8)
    count, labels, _, centres = cv2.connectedComponentsWithStats(cv2.dilate(found, np.ones((LIMB_GAP,) * 2)))
    if count < 2:
        return None
    mass: Array = np.bincount(labels.ravel(), (found * probability**2).ravel())[1:]
    if near is not None:
        places = view[:2] + (centres[1:] + 0.5) * boxes.sides(view) / len(found)
        mass /= 1 + (2 * np.linalg.norm(places - boxes.centre(near), axis=1) / boxes.sides(near).max()) ** 4
    return boxes.around_mask((labels == 1 + mass.argmax()) & (found > 0), view)


def _look(runner: Runner, shots: list[Shot], regions: list[Array], near: list[Array | None]) -> list[Array]:
    """The person's box in each region, or the region itself if it is blank."""
    views = [still_view(shot.rgb, region, runner.config) for shot, region in zip(shots, regions, strict=True)]
    lens = boxes.assumed_intrinsics(*shots[0].rgb.shape[1::-1])
    cameras = np.stack([boxes.camera_vector(lens, region) for region in regions])
    prompts = np.stack([prompts_for(None, None, region) for region in regions])
    masks = runner.masks(views, cameras, prompts)
    found = (main_blob(*each) for each in zip(masks, regions, near, strict=True))
    return [region if box is None else box for box, region in zip(found, regions, strict=True)]


def _hint(shot: Shot) -> Array | None:
    """Roughly where the user's points put the subject."""
    if shot.points is None or not shot.points[:, 2].any():
        return None
    on = shot.points[shot.points[:, 2] > 0, :2]
    return np.concatenate([on.min(0), on.max(0)]) + np.array([-1, -1, 1, 1]) * min(shot.rgb.shape[:2]) / 5


def follow(runner: Runner, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Array]]:
    """Each shot with its square crop. A shot's own box is used as it is.

    Someone whom the user has picked out is looked for where they last were. Otherwise the whole frame is
    searched each time, so that a mistake does not last.
    """
    last: Array | None = None
    picked, shots = False, iter(shots)
    while group := list(itertools.islice(shots, GROUP)):
        found = [shot.box for shot in group]
        hint = next((box for shot in group for box in (shot.box, _hint(shot)) if box is not None), None)
        if hint is not None:
            picked, last = True, hint
        if unknown := [shot for shot in group if shot.box is None]:
            image = boxes.whole(*group[0].rgb.shape[1::-1])
            if last is None or not picked:
                (last,) = _look(runner, [group[len(group) // 2]], [boxes.square(image)], [last])
            guesses = [last] * len(unknown)
            for zoom in ZOOMS:
                regions = [boxes.square(np.clip(box, 0, np.tile(image[2:], 2)), zoom) for box in guesses]
                guesses = _look(runner, unknown, regions, list(guesses))
            found = [guesses.pop(0) if box is None else box for box in found]
        for shot, last in zip(group, found, strict=True):
            assert last is not None
            yield shot, boxes.square(last, boxes.MARGIN)
