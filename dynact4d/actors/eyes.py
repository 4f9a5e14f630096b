"""Eyeballs that fill the sockets and look straight ahead."""

import numpy as np

from dynact4d.actors.body import Body
from dynact4d.actors.colours import srgb
from dynact4d.actors.lathe import ball, lathe
from dynact4d.actors.makehuman import template
from dynact4d.actors.noise import paint, to_bytes
from dynact4d.actors.piece import Piece, join_pieces, uniform_piece
from dynact4d.actors.rigging import rigid_weights
from dynact4d.geometry.appearance import Material
from dynact4d.geometry.easing import ramp

_SIZE = 64
_IRIS = 0.42  # of the eyeball's radius


def _eye_material(colour: str) -> Material:
    """An eyeball seen from the front, filling the texture."""
    x, y = np.meshgrid(*[(np.arange(_SIZE) + 0.5) / _SIZE * 2 - 1] * 2)
    radius = np.hypot(x, y)
    canvas = paint(srgb("#ddd6cd"), srgb("#c2948a"), ramp(radius, 0.6, 1.05))
    fibres = 1 + 0.15 * np.sin(23 * np.arctan2(y, x)) - 0.6 * ramp(radius, 0.7 * _IRIS, _IRIS)
    canvas = paint(canvas, srgb(colour) * fibres[..., None], ramp(radius, _IRIS + 0.04, _IRIS - 0.02))
    canvas = paint(canvas, srgb("#080607"), ramp(radius, 0.18, 0.13))
    canvas *= 1 - 0.45 * ramp(y, -0.02, -0.35)[..., None]  # the lashes' shade
    return Material("eye", "eye", to_bytes(canvas), 0.15)


def build_eyes(body: Body) -> Piece:
    """Both eyes."""
    material = _eye_material(body.character.eye_colour)
    eyes = []
    for side in "lr":
        socket = body.anchors[template().groups[f"helper-{side}-eye"]]
        centre = socket.mean(axis=0)
        radius = np.linalg.norm(socket - centre, axis=1).mean()
        vertices, faces, _ = lathe(ball(centre, np.array([0, -radius, 0]), radius, 11, 14)[:6])
        uv = 0.5 + 0.49 * (vertices - centre)[faces][..., [0, 2]] * [1, -1] / radius
        weights = rigid_weights("head", len(vertices))
        eyes.append(uniform_piece(vertices, faces, uv, weights=weights, material=material, covering="skin"))
    return join_pieces(eyes)
