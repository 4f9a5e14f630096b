"""Measures of simulated cloth, taken from the meshes that are drawn and never from the solver's own state."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dynact4d.actors.actor import Actor
from dynact4d.actors.cloth.constraints import unique_edges
from dynact4d.actors.cloth.vector import padded
from dynact4d.actors.piece import join_pieces
from dynact4d.actors.skinning import Skinner
from dynact4d.actors.wardrobe.rescue import pierces
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.joints import PARENTS
from dynact4d.motion.perform import Motion

STRAIN, DEPTH = 0.1, 0.005
_SNAG, _SNAG_EDGES = 0.5, 10  # cloth is snagged while this many edges are stretched by this much
_PAUSE, _STILL = 1.5, 0.5  # seconds
_CELL = 0.012
_LIMBS = np.array([(PARENTS[joint], joint) for joint in (4, 5, 7, 8, 18, 19, 20, 21)])  # the long bones
_DIRECTIONS = np.vstack(
    [np.eye(3), -np.eye(3), np.array(list(itertools.product((-1, 1), repeat=3))) / 3**0.5]
)


@kernel
def buried(points: Array, vertices: Array, faces: Array, depth: float) -> Array:
    """(n,) 0 where a point is not `depth` inside a closed surface; else 1, or 2 where that overlaps itself.

    A point is that deep if it and 14 more at `depth` around it all have a positive winding number. The
    surface overlaps itself there if the number exceeds 1 at any of them, or at twice that distance.
    """
    left, front = vertices[:, 0].min(), vertices[:, 1].min()
    columns, rows = (
        int((vertices[:, 0].max() - left) / _CELL) + 1,
        int((vertices[:, 1].max() - front) / _CELL) + 1,
    )
    boxes, starts = np.empty((len(faces), 4), np.int32), np.zeros(columns * rows + 2, np.int32)
    for f in range(len(faces)):
        for axis, origin in enumerate((left, front)):
            a, b, c = vertices[faces[f, 0], axis], vertices[faces[f, 1], axis], vertices[faces[f, 2], axis]
            boxes[f, 2 * axis] = int((min(a, b, c) - origin) / _CELL)
            boxes[f, 2 * axis + 1] = int((max(a, b, c) - origin) / _CELL) + 1
        for i in range(boxes[f, 0], boxes[f, 1]):
            for j in range(boxes[f, 2], boxes[f, 3]):
                starts[i * rows + j + 2] += 1
    starts = np.cumsum(starts)
    listed = np.empty(starts[-1], np.int32)
    for f in range(len(faces)):
        for i in range(boxes[f, 0], boxes[f, 1]):
            for j in range(boxes[f, 2], boxes[f, 3]):
                listed[starts[i * rows + j + 1]] = f
                starts[i * rows + j + 1] += 1

    def turns(x: float, y: float, z: float) -> int:
        i, j = int(np.floor((x - left) / _CELL)), int(np.floor((y - front) / _CELL))
        if not (0 <= i < columns and 0 <= j < rows):
            return 0
        winding = 0
        for entry in range(starts[i * rows + j], starts[i * rows + j + 1]):
            a, b, c = faces[listed[entry], 0], faces[listed[entry], 1], faces[listed[entry], 2]
            ax, ay, bx, by = vertices[a, 0] - x, vertices[a, 1] - y, vertices[b, 0] - x, vertices[b, 1] - y
            cx, cy = vertices[c, 0] - x, vertices[c, 1] - y
            u, v, w = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
            above = u * (vertices[a, 2] - z) + v * (vertices[b, 2] - z) + w * (vertices[c, 2] - z)
            winding += int(min(u, v, w, above) > 0) - int(max(u, v, w, above) < 0)
        return winding

    result = np.zeros(len(points), np.int8)
    for p in range(len(points)):
        x, y, z = points[p, 0], points[p, 1], points[p, 2]
        least = most = turns(x, y, z)
        for d in _DIRECTIONS:
            if least <= 0:
                break
            near = turns(x + depth * d[0], y + depth * d[1], z + depth * d[2])
            far = turns(x + 2 * depth * d[0], y + 2 * depth * d[1], z + 2 * depth * d[2])
            least, most = min(least, near), max(most, near, far)
        result[p] = 0 if least <= 0 else min(most, 2)
    return result


@kernel
def _lengths(vertices: Array, edges: Array) -> Array:
    lengths = np.zeros(len(edges))
    for e in range(len(edges)):
        for axis in range(3):
            lengths[e] += (vertices[edges[e, 0], axis] - vertices[edges[e, 1], axis]) ** 2
    return np.sqrt(lengths)


def pierced(bones: Array, vertices: Array, faces: Array) -> bool:
    """Whether any of the segments `bones` (n, 2, 3) passes through a triangle of `vertices` (V, 4)."""
    return any(pierces(padded(bone), vertices, faces) for bone in bones)


def _longest(flags: Array) -> int:
    return max((len(list(run)) for flag, run in itertools.groupby(flags) if flag), default=0)


def _frames(motion: Motion, indices: Array) -> Motion:
    return replace(motion, rotations=motion.rotations[indices], joints=motion.joints[indices])


class Inspection:
    """Plays a motion, and gathers the measures in `result` once `play` has run to its end."""

    def __init__(self, actor: Actor, motion: Motion) -> None:
        self.actor, self.motion = actor, motion
        self.result: dict[str, float] = {}

    def play(self) -> Iterator[Array]:
        """The whole subject's vertices in each frame."""
        actor, motion, cloth = self.actor, self.motion, join_pieces(self.actor.outfit.pieces)
        edges, first = unique_edges(cloth.faces), len(actor.figure.vertices)
        rest = _lengths(cloth.vertices, edges)
        # The waistbands and necklines: a garment is lost if they leave their place.
        held = np.concatenate(
            [layer.blend @ (layer.cloth.slack < 0.002) > 0.99 for layer in actor.outfit.layers]
        )
        held &= np.concatenate(
            [layer.blend @ (layer.cloth.spring > 100) > 0.99 for layer in actor.outfit.layers]
        )
        plain = Skinner(cloth.vertices[held], cloth.weights[held], actor.rig)
        rows, last = [], len(motion) - 1
        frames = actor.animate(
            _frames(motion, np.minimum(np.arange(last + round(_PAUSE * motion.fps)), last))
        )
        times = []
        for index in range(len(motion)):
            started = time.process_time()
            vertices, _ = next(frames)
            times.append(time.process_time() - started)
            yield vertices
            points, skin = vertices[first:], vertices[: len(actor.body.vertices)]
            if not np.isfinite(vertices).all():
                raise FloatingPointError(f"frame {index} is not finite")
            strain = _lengths(points, edges) / rest - 1
            away = np.linalg.norm(points[held] - plain(motion.pose(index)), axis=1)
            sunk = buried(points, skin, actor.body.faces, DEPTH)
            inside = np.mean(sunk > 0), np.mean(sunk == 1)
            snagged = np.count_nonzero(strain > _SNAG) >= _SNAG_EDGES
            through = pierced(motion.joints[index, _LIMBS], padded(points), cloth.faces)
            rows.append((np.mean(np.abs(strain) > STRAIN), *inside, away.max(), snagged, through))
        strained, inside, stray, slipped, snagged, through = np.array(rows).T

        # What was caught on a limb stays higher than the same outfit put on afresh in the last pose.
        *_, (paused, _) = frames
        frozen = _frames(motion, np.full(max(round(_STILL * motion.fps), 2), last))
        fresh = np.array([vertices[first:] for vertices, _ in actor.animate(frozen)])
        steps = np.linalg.norm(np.diff(fresh, axis=0), axis=2)
        self.result = {
            "strained_percent": 100 * strained.mean(),
            "strained_frame_percent": 100 * strained.max(),
            "inside_percent": 100 * inside.mean(),
            "stray_percent": 100 * stray.mean(),
            "inside_frame_percent": 100 * inside.max(),
            "slip_mm": 1000 * slipped.max(),
            "snag_s": _longest(snagged) / motion.fps,
            "pierced_s": _longest(through) / motion.fps,
            "hitched_mm": 1000 * (paused[first:, 2] - fresh[-1, :, 2]).max(),
            "rest_mean_mm": 1000 * steps.mean(axis=1).max(),
            "rest_max_mm": 1000 * steps.max(),
            "cpu_ms": 1000 * float(np.mean(times[1:])),
        }
