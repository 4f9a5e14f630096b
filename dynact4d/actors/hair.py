"""Hair as opaque geometry: a shell over the scalp, with a bun or a ponytail where the style has one."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter

from dynact4d.actors.body import Body
from dynact4d.actors.colours import srgb
from dynact4d.actors.head import direction, hairline, scalp_points
from dynact4d.actors.lathe import ball, lathe, tube
from dynact4d.actors.noise import noise, to_bytes
from dynact4d.actors.piece import Piece, uniform_piece
from dynact4d.actors.rigging import rigid_weights
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Material
from dynact4d.geometry.easing import ramp

_RINGS, _AROUND = 22, 72
_SIZE = 512


@dataclass(frozen=True)
class _Cut:
    """A style. Depths of hair over the scalp are in millimetres."""

    top: float
    sides: float
    quiff: float = 0.0  # extra depth over the forehead
    lumps: float = 1.0  # how uneven the surface is
    rise: float = 14.0  # degrees from the hairline to full depth
    curly: bool = False
    whorl: tuple[float, float] = (170.0, 58.0)  # the bearing that the strands run from, or are tied at


_CUTS = {
    "short": _Cut(top=15, sides=5, quiff=5, lumps=2.0, whorl=(48.0, 50.0)),
    "quiff": _Cut(top=19, sides=5, quiff=19, lumps=2.2, rise=11),
    "curly": _Cut(top=22, sides=12, lumps=2.6, rise=18, curly=True),
    "afro": _Cut(top=42, sides=36, lumps=1.8, rise=30, curly=True),
    "bob": _Cut(top=14, sides=17, lumps=0.9, rise=9, whorl=(0.0, 78.0)),
    "bun": _Cut(top=11, sides=8, quiff=3, lumps=0.8, whorl=(180.0, 34.0)),
    "ponytail": _Cut(top=10, sides=7, quiff=3, lumps=0.8, whorl=(180.0, 20.0)),
}


def _hair_material(colour: str, curly: bool, rng: np.random.Generator) -> Material:
    """Strands that run along v, or tight curls."""
    if curly:
        grain = 0.2 * noise(rng, _SIZE, 2.5) + 0.12 * noise(rng, _SIZE, 7)
    else:
        grain = 0.13 * noise(rng, _SIZE, 1.2, 90) + 0.11 * noise(rng, _SIZE, 5, 200)
    base = srgb(colour)
    return Material(
        "hair", "hair", to_bytes(base + grain[..., None] * (0.5 * base + 22)), 0.85 if curly else 0.5
    )


def _shell(body: Body, cut: _Cut, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rings (R, N, 3) from the crown to the hair's edge, and the direction (R, N, 3) of each point."""
    azimuth = np.linspace(-180, 180, _AROUND, endpoint=False)
    bob = body.character.hair == "bob"
    edge = (
        np.interp(np.abs(azimuth), [0, 40, 50, 60, 180], [5, 3, -4, -48, -48]) if bob else hairline(azimuth)
    )
    elevation = edge + (90 - edge) * np.linspace(1, 0, _RINGS)[:, None] ** 1.35
    outward = direction(azimuth, elevation)
    rings = scalp_points(body.vertices, azimuth, elevation)

    inside = np.degrees(np.arccos(np.clip(outward @ outward[-1].T, -1, 1))).min(axis=-1)
    depth = cut.sides + (cut.top - cut.sides) * ramp(elevation, 0, 50)
    depth += cut.quiff * ramp(outward @ direction(np.array(10.0), np.array(40.0)), 0.72, 1.0)
    lumps = gaussian_filter(rng.standard_normal(depth.shape), 0.6 if cut.curly else (3, 0.5), mode="wrap")
    depth += cut.lumps * lumps / lumps.std() * ramp(elevation, 90, 65)
    rounded = np.sqrt(1 - np.maximum(1 - inside / cut.rise, 0) ** 2)
    rings += outward * ((depth + 1) * rounded - 1)[..., None] / 1000
    if bob:
        _let_fall(rings, ramp(np.abs(azimuth), 48, 62), body)
    return rings, outward


def _let_fall(rings: Array, length: Array, body: Body) -> None:
    """Make a shell hang from the widest part of the head to the jaw, as far as `length` (N,) says."""
    centre = rings[0, 0, :2]
    reach = np.linalg.norm(rings[1:, :, :2] - centre, axis=-1)
    widest = np.maximum.accumulate(reach, axis=0)
    turned_under = 1 - 0.2 * np.linspace(0, 1, len(reach))[:, None] ** 14
    scale = 1 + length * (widest * turned_under / reach - 1)
    rings[1:, :, :2] = centre + (rings[1:, :, :2] - centre) * scale[..., None]
    jaw = body.joint("head")[2]
    rings[..., 2] += (
        length * np.minimum(jaw - rings[-1, :, 2], 0) * np.linspace(0, 1, len(rings))[:, None] ** 3
    )


def _strand_uv(outward: Array, cut: _Cut) -> Array:
    """uv (F, 3, 2) for corners with directions (F, 3, 3): v runs away from the whorl, and u around it."""
    pole = direction(*np.array(cut.whorl))
    side = np.cross(pole, [0, 0, 1.0])
    side /= np.linalg.norm(side)
    x, y, z = outward @ side, outward @ np.cross(pole, side), outward @ pole
    if cut.curly:
        return 0.5 * np.stack([x, y], axis=-1) / np.sqrt(1.02 + z)[..., None]
    u = np.arctan2(y, x) / (2 * np.pi)
    return np.stack([u - np.round(u - u[:, :1]), np.arccos(np.clip(z, -1, 1)) / np.pi], axis=-1)


def _gathered(body: Body, cut: _Cut, rng: np.random.Generator) -> Array:
    """Rings (R, N, 3) of the bun or the ponytail, tied at the whorl."""
    outward = direction(*np.array(cut.whorl))
    knot = scalp_points(body.vertices, *np.array(cut.whorl)[:, None])[0] * [0, 1, 1]
    if body.character.hair == "bun":
        centre = knot + 0.028 * outward
        rings = ball(centre, 0.032 * outward, 0.043, 10, 24)
        wound = 1 + 0.07 * np.sin(np.linspace(0, 8 * np.pi, 24, endpoint=False) + np.arange(10)[:, None])
        return centre + (rings - centre) * np.where(np.arange(10)[:, None] % 9, wound, 1)[..., None]
    along, t = [0, 0.14, 0.32, 0.62, 1], np.linspace(0, 1, 18)
    offsets = [
        (0, -0.004, -0.002),
        (0, 0.028, 0.012),
        (0, 0.056, -0.012),
        (0, 0.06, -0.09),
        (0, 0.048, -0.19),
    ]
    radii = np.interp(t, [0, 0.1, 0.25, 0.5, 0.85, 1], [0.022, 0.013, 0.022, 0.028, 0.017, 0])
    return tube(knot + CubicSpline(along, offsets)(t), radii[:, None] * rng.uniform(0.85, 1.15, 14))


def build_hair(body: Body) -> list[Piece]:
    """The hair's meshes, rigid on the head. Cropped hair has none: it is in the skin's texture."""
    character = body.character
    if character.hair not in _CUTS:
        return []
    cut, rng = _CUTS[character.hair], np.random.default_rng(character.seed)
    material = _hair_material(character.hair_colour, cut.curly, rng)
    rings, outward = _shell(body, cut, rng)
    vertices, faces, _ = lathe(rings)
    meshes = [(vertices, faces, _strand_uv(lathe(outward)[0][faces], cut))]
    if character.hair in ("bun", "ponytail"):
        vertices, faces, uv = lathe(_gathered(body, cut, rng))
        meshes.append((vertices, faces, uv * 0.5))
    return [
        uniform_piece(*mesh, weights=rigid_weights("head", len(mesh[0])), material=material, covering="hair")
        for mesh in meshes
    ]
