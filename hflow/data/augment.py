"""Augmentations of a clip of examples, and the prompts that a user might have given for it."""

from typing import Any

import cv2
import numpy as np
from scipy.linalg import block_diag

from dynact4d.base.arrays import Array
from hflow.data import boxes
from hflow.model.records import BACKGROUND, BOTTOM_RIGHT, FOREGROUND, PROMPT_POINTS, TOP_LEFT
from hflow.skeleton import MIRRORED

_LUMA = np.array([0.299, 0.587, 0.114])
_SIGNS = {
    "camera": (1, -1, -1, -1, 1, 1, -1, 1, 1, 1, 1, -1, 1),
    "joints": (-1, 1, 1),
    "joint_motion": (-1, 1, 1),
    "motion": (-1, 1, -1, 1, 1, 1),
    "tracks": (-1, 1, 1, 1),
    "flow": (-1, 1, 1),
}
_ROW_ORDERS = {"joints": MIRRORED, "joint_motion": MIRRORED, "prompts": (0, 1, 2, 3, 4, 6, 5)}


def mirrored(clip: dict[str, Array]) -> dict[str, Array]:
    """A clip's arrays (T, ...) as a mirror shows them: x changes sign, and left and right change places."""
    result = {}
    for name, values in clip.items():
        if name in _ROW_ORDERS:
            values = values[:, _ROW_ORDERS[name]]
        elif name != "camera":
            values = values[:, :, ::-1]
        result[name] = values * np.array(_SIGNS[name], np.float32) if name in _SIGNS else values
    result["camera"][:, 11] += 1
    if "prompts" in clip:  # A box's corners swap their x, but stay top-left and bottom-right.
        result["prompts"] = clip["prompts"].copy()
        result["prompts"][..., 0] = 1 - clip["prompts"][:, _ROW_ORDERS["prompts"], 0]
    return result


def rolled(clip: dict[str, Array], angle: float, zoom: float) -> dict[str, Array]:
    """A clip of `crop` examples as its still camera would see it if rolled by `angle` and zoomed."""
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.float32)
    linear = zoom * turn

    def warped(maps: Array, method: int = cv2.INTER_LINEAR) -> Array:
        side = maps.shape[1]
        matrix = np.column_stack([linear, (side - 1) / 2 * (1 - linear.sum(1))])
        options: dict[str, Any] = {"flags": method, "borderMode": cv2.BORDER_REPLICATE}
        return np.stack([cv2.warpAffine(x, matrix, (side, side), **options) for x in maps])

    result = {name: warped(clip[name]) for name in ("images", "mask")}
    result["depth"] = warped(clip["depth"], cv2.INTER_NEAREST)
    result["motion"] = warped(clip["motion"]) @ block_diag(linear, linear, zoom, zoom).T.astype(np.float32)
    flow = warped(clip["tracks"][..., :3]) @ block_diag(linear, 1).T.astype(np.float32)
    result["tracks"] = np.concatenate(
        [flow, warped(clip["tracks"][..., 3], cv2.INTER_NEAREST)[..., None]], -1
    )
    for name in ("joints", "joint_motion"):
        result[name] = clip[name] @ block_diag(turn, 1).T.astype(np.float32)
    camera = result["camera"] = clip["camera"].copy()
    camera[:, 9:11], camera[:, 11:] = zoom * camera[:, 9:11], 0.5 + (camera[:, 11:] - 0.5) @ linear.T
    return result


def jitter_colours(images: Array, strength: float, rng: np.random.Generator) -> Array:
    """Images (T, S, S, 3) uint8 under one random brightness, contrast, saturation, hue and colour cast."""
    brightness, contrast, saturation = np.exp(strength * rng.uniform(-1, 1, 3))
    hue = cv2.Rodrigues(np.full(3, strength * rng.normal(0, 0.4)))[0]
    cast = brightness * np.exp(strength * rng.normal(0, 0.12, (3, 1)))
    colour = contrast * hue @ (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    matrix = cast * np.column_stack([colour, np.full(3, 114 * (1 - contrast))])
    return cv2.transform(np.ascontiguousarray(images).reshape(-1, images.shape[2], 3), matrix).reshape(
        images.shape
    )


def prompts_for(points: Array | None, box: Array | None, view: Array) -> Array:
    """The prompts (7, 3) of a view over the box `view`.

    Args:
        points: (up to 5, 3): x and y in the image, and 1 on the subject or 0 off it.
        box: (4,) around the subject.
    """
    prompts = np.zeros((PROMPT_POINTS + 2, 3), np.float32)
    if points is not None:
        prompts[: len(points)] = np.column_stack(
            [points[:, :2], np.where(points[:, 2], FOREGROUND, BACKGROUND)]
        )
    if box is not None:
        prompts[PROMPT_POINTS:] = np.column_stack([box.reshape(2, 2), (TOP_LEFT, BOTTOM_RIGHT)])
    prompts[:, :2] = (prompts[:, :2] - view[:2]) / boxes.sides(view)
    return prompts


def random_prompts(mask: Array, rng: np.random.Generator) -> Array:
    """Prompts (7, 3) from a teacher's mask (G, G): points, about half of them on the subject, and its box."""
    subject, grid = mask > 0.5, boxes.whole(*mask.shape)
    box = boxes.around_mask(subject, grid)
    if box is None:
        return prompts_for(None, None, grid)
    on, anywhere = (
        rng.choice(np.flatnonzero(subject), PROMPT_POINTS),
        rng.integers(mask.size, size=PROMPT_POINTS),
    )
    rows, columns = np.divmod(np.where(rng.random(PROMPT_POINTS) < 0.5, on, anywhere), len(mask))
    return prompts_for(np.column_stack([columns + 0.5, rows + 0.5, subject[rows, columns]]), box, grid)
