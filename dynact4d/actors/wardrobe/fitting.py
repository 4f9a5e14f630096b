"""How a cut garment is worn: which joints guide it, where it is pinned, and what it always covers."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from dynact4d.actors.cloth.constraints import edge_lengths, unique_edges
from dynact4d.actors.cloth.solver import Cloth
from dynact4d.actors.wardrobe.bottoms import WAISTBAND
from dynact4d.actors.wardrobe.design import DRAPES, Skirt, Top, Trousers
from dynact4d.actors.wardrobe.figure import ARMS, LEGS, Figure, Limb, Skin
from dynact4d.actors.wardrobe.sheet import Sheet
from dynact4d.actors.wardrobe.tops import Openings
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.geometry.mesh import vertex_normals

# Natural frequencies, rad/s. At 14, straying 5 cm too far is resisted by the cloth's own weight.
_PINNED, _STARCHED, _FREE = 160.0, 19.0, 14.0
_BILLOWING = 0.035  # metres of ease from which a sleeve folds onto itself
_HANDS_AND_FEET = {"wrist": "elbow", "hand": "elbow", "ankle": "knee", "foot": "knee"}
_DETACHED = {"head": "spine3", "neck": "spine3"} | {
    f"{side}_{joint}": f"{side}_{parent}"
    for side in ("left", "right")
    for joint, parent in _HANDS_AND_FEET.items()
}
"""Joints that no cloth follows, and the joints that take their weight."""


def guide_weights(sheet: Sheet, figure: Figure, *, stiffened: bool) -> Array:
    """(V, 24) skinning weights: those of the skin beneath, except that skirts follow hips and thighs."""
    weights = figure.weights[Skin(figure).nearest(sheet.vertices, sheet.limbs)].mean(axis=1)
    heirs = [JOINT_NAMES.index(_DETACHED.get(name, name)) for name in JOINT_NAMES]
    weights = weights @ np.eye(len(heirs))[heirs]
    skirt = sheet.limbs == Limb.SKIRT
    x, _, z = sheet.vertices[skirt].T
    thighs = (0.0 if stiffened else 0.7) * ramp(z, figure.height(0.3), figure.height(1.5))
    left = ramp(x, -0.15, 0.15)
    hanging = np.zeros_like(weights[skirt])
    hanging[:, :3] = np.column_stack([1 - thighs, thighs * left, thighs * (1 - left)])
    below = ramp(_below_waist(sheet, figure)[skirt], 0, 0.1)[:, None]
    weights[skirt] += below * (hanging - weights[skirt])
    mean = sheet.averaging()
    for _ in range(2):
        weights = (weights + mean @ weights) / 2
    weights[weights < 0.01] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def _geodesics(sheet: Sheet, sources: Array) -> Array:
    """(V,) metres along the cloth from the nearest of the vertices `sources`; infinite if there is none."""
    if not len(sources):
        return np.full(len(sheet.vertices), np.inf)
    edges = unique_edges(sheet.faces)
    graph = sparse.csr_array((edge_lengths(sheet.vertices, edges), edges.T), (len(sheet.vertices),) * 2)
    return dijkstra(graph, directed=False, indices=sources, min_only=True)


def _below_waist(sheet: Sheet, figure: Figure) -> Array:
    return _geodesics(sheet, np.flatnonzero(sheet.vertices[:, 2] > figure.height(0) - WAISTBAND / 2 - 0.001))


def hang(sheet: Sheet, design: Top | Trousers | Skirt, figure: Figure) -> Cloth:
    """Pin a garment at its waistband or neck, and leave the rest free."""
    z, skirt = sheet.vertices[:, 2], sheet.limbs == Limb.SKIRT
    below = _below_waist(sheet, figure)
    if isinstance(design, Top):
        openings, collar = Openings.of(design, figure), sheet.limbs == Limb.COLLAR
        around = np.linalg.norm(sheet.vertices - openings.neck, axis=1) - openings.neck_radius
        pinned = np.maximum(ramp(around, 0.075, 0.035), 0.55 * collar)
        slack = (0.01 + design.ease) * (1 - ramp(pinned, 0, 0.4))
        slack += np.isin(sheet.limbs, ARMS) * design.sleeve_ease * ramp(around, 0.15, 0.35)
        folds = np.isin(sheet.limbs, ARMS) & (design.sleeve_ease > _BILLOWING)
    elif isinstance(design, Trousers):
        pinned = ramp(z.max() - z, 0.06, 0.02)
        slack = (1 - pinned) * (0.01 + design.ease)
        slack += design.hem_ease * ramp(z, figure.height(1), figure.height(design.length))
        folds = (z < figure.height(1.5)) & (design.hem_ease > 1.5 * _BILLOWING)
    else:
        pinned = ramp(below, 0.035, 0)
        slack, folds = (1 - pinned) * 0.01, skirt
    spring = _FREE + (_PINNED - _FREE) * pinned**2
    if isinstance(design, Skirt) and design.stiffened:
        slack[:] = 0
        spring = np.maximum(spring, _STARCHED * np.sqrt(0.15 / np.clip(below, 0.03, 0.3)))
    else:
        # A skirt may swing right up to the waist, but on a wearer who is upside down it stops there.
        slack[skirt] += below[skirt]
    return Cloth(sheet.vertices, sheet.faces, *DRAPES[design.drape], slack, spring, folds | skirt)


def covered(sheet: Sheet, cloth: Cloth, points: Array, faces: Array, limbs: Array) -> Array:
    """(F,) whether a garment, however it moves, covers each face of a mesh of `points` on `limbs`."""
    border, skirt = np.unique(sheet.border()), sheet.limbs == Limb.SKIRT
    z, collar = sheet.vertices[:, 2], np.flatnonzero(sheet.limbs == Limb.COLLAR)
    # Pinned openings and armholes stay close to their place. Hems and cuffs ride up much further.
    armhole = (sheet.limbs == Limb.TRUNK) & (z > z.max() - 0.3)
    close = ((cloth.spring > 2 * _FREE) | armhole)[border]
    deep = _geodesics(sheet, np.concatenate([border[close], collar])) > 0.07
    deep &= _geodesics(sheet, np.concatenate([border[~close], np.flatnonzero(skirt)])) > 0.17
    normals, result = vertex_normals(sheet.vertices, sheet.faces), np.zeros(len(points), bool)
    for limb in (Limb.TRUNK, *ARMS, *LEGS):
        own = np.flatnonzero(
            np.isin(sheet.limbs, [Limb.TRUNK, Limb.SKIRT, limb] if limb else range(Limb.COLLAR))
        )
        asked = limbs == limb
        distance, nearest = KDTree(sheet.vertices[own]).query(points[asked])
        height = np.einsum("nk,nk->n", points[asked] - sheet.vertices[own[nearest]], normals[own[nearest]])
        result[asked] = deep[own[nearest]] & (distance < 0.12) & (height < sheet.spacing - 0.7 * distance)
    return np.logical_and.reduce(result[faces], axis=1)
