"""Shoes, built as level rings around each foot from the sole up to the collar."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from dynact4d.actors.body import SHOE_ROOM, SOLE, Body
from dynact4d.actors.colours import srgb
from dynact4d.actors.lathe import lathe
from dynact4d.actors.noise import noise, paint, to_bytes
from dynact4d.actors.piece import Piece, join_pieces, uniform_piece
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Material, MaterialKind
from dynact4d.geometry.easing import ramp

_AROUND, _LEVELS = 36, 13
_SIZE = 256
# Height of the collar against the ankle's, the sole's colour and its height in metres, laces, roughness.
_STYLES = {
    "trainers": (1.0, "#e8e6df", 0.022, "#f0eee8", 0.8),
    "leather": (0.92, "#1d1714", 0.011, "#15110f", 0.35),
    "boots": (1.25, "#2a211b", 0.018, "#3a2c1e", 0.6),
    "flats": (0.5, "#3a2d25", 0.007, None, 0.45),
}


def _outline(points: Array, room: float) -> Array:
    """(N, 2) points on the convex hull of points (P, 2) widened by `room`, anticlockwise from the heel."""
    centre, half = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2 + room
    angle = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    normals = np.column_stack([-np.sin(angle), np.cos(angle)])
    support = ((points - centre) @ normals.T).max(axis=0) + room
    rays = normals * half
    ring = centre + rays / (rays @ normals.T / support).max(axis=1, keepdims=True)
    return gaussian_filter1d(ring, 0.6, axis=0, mode="wrap")


def _shoe_rings(foot: Array, collar: float) -> Array:
    """Rings (R, N, 3) around the points (P, 3) of a foot: from inside the collar, down, to under the sole."""
    heights = np.linspace(collar, SOLE + 0.008, _LEVELS)
    below_collar = foot[foot[:, 2] < collar + 0.01]
    # Each ring holds all of the foot above it, and a little below, which leaves room over the toes.
    outlines = np.array(
        [_outline(below_collar[below_collar[:, 2] > z - 0.005, :2], SHOE_ROOM) for z in heights]
    )
    outlines = gaussian_filter1d(outlines, 0.7, axis=0, mode="nearest")
    welt = _outline(below_collar[:, :2], SHOE_ROOM + 0.001)
    lining = _outline(below_collar[below_collar[:, 2] > collar - 0.004, :2], -0.004)
    underside = [welt + inset * (welt.mean(axis=0) - welt) for inset in (0, 0, 0.03, 0.5, 1)]
    rings = np.array([lining, *outlines, *underside])
    levels = np.array([collar - 0.002, *heights, SOLE, 0.003, 0, 0, 0])
    return np.dstack([rings, np.broadcast_to(levels[:, None], rings.shape[:2])])


def _shoe_material(body: Body, collar: float) -> Material:
    """u goes around the shoe from the heel, and v from the collar down to the floor."""
    character = body.character
    _, sole_colour, sole_height, laces, roughness = _STYLES[character.shoes]
    around, down = np.meshgrid(*[(np.arange(_SIZE) + 0.5) / _SIZE] * 2)
    z, from_toe = (1 - down) * collar, np.abs(around - 0.5)
    colour = srgb(character.shoe_colour)
    canvas = paint(colour, 0.6 * colour, ramp(z, collar - 0.009, collar - 0.005))
    if character.shoes == "trainers":
        flash = ramp(np.abs(from_toe - 0.27 - 1.2 * (z - 0.04)), 0.03, 0.022) * ramp(
            z, 0.8 * collar, 0.75 * collar
        )
        canvas = paint(canvas, srgb("#2a2d36" if colour.mean() > 150 else "#eceae4"), flash)
    if laces:
        tongue = ramp(from_toe, 0.075, 0.06) * ramp(z, 0.046, 0.049)
        canvas = paint(canvas, 0.55 * colour, tongue)
        canvas = paint(canvas, srgb(laces), tongue * ramp(np.sin(z * 900), -0.2, 0.3))
    canvas = paint(canvas, srgb(sole_colour), ramp(z, sole_height + 0.001, sole_height))
    canvas = paint(canvas, 0.5 * srgb(sole_colour), ramp(z, 0.003, 0.002))
    grain = 0.03 * noise(np.random.default_rng(character.seed), _SIZE, 2, 4)
    kind: MaterialKind = "fabric" if character.shoes == "trainers" else "leather"
    return Material(character.shoes, kind, to_bytes(canvas * (1 + grain[..., None])), roughness)


def build_shoes(body: Body) -> Piece:
    """Both shoes, with their soles on z = 0. They hide the feet inside them."""
    collar = _STYLES[body.character.shoes][0] * body.joint("left_ankle")[2]
    material = _shoe_material(body, collar)
    corners = body.vertices[body.faces]
    inside = corners[..., 2].max(axis=1) < collar - 0.012
    # The shin's vertices are far apart, so points along the edges join them.
    surface = np.concatenate([corners[:, 0], (corners[:, 0] + corners[:, 1]) / 2, corners.mean(axis=1)])
    nearby = KDTree(corners.mean(axis=1))
    shoes = []
    for sign in (1, -1):
        vertices, faces, uv = lathe(_shoe_rings(surface[sign * surface[:, 0] > 0], collar))
        uv[..., 1] = np.clip(1 - vertices[faces, 2] / collar, 0.01, 0.99)
        weights = body.weights[body.faces[nearby.query(vertices, 6)[1]]].mean(axis=(1, 2))
        shoes.append(
            uniform_piece(
                vertices, faces, uv, weights=weights, material=material, covering="shoes", hides=inside
            )
        )
    return join_pieces(shoes)
