"""Weaves and prints, as textures that tile. One tile is half a metre of cloth, with v running down."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from dynact4d.actors.colours import srgb
from dynact4d.actors.fabric_spec import FabricSpec
from dynact4d.actors.noise import noise, paint, to_bytes
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Material
from dynact4d.geometry.easing import ramp

_SIZE = 512
_U, _V = np.meshgrid(*[(np.arange(_SIZE, dtype=np.float32) + 0.5) / _SIZE] * 2)

# Roughness, then each layer of grain as (strength, texels across, texels down). Prints are on plain cloth.
_WEAVES: dict[str, tuple[float, list[tuple[float, float, float]]]] = {
    "plain": (0.85, [(0.025, 1, 3), (0.012, 30, 30)]),
    "jersey": (0.9, [(0.045, 7, 1.5), (0.015, 24, 24)]),
    "denim": (0.9, [(0.085, 1.5, 12), (0.05, 2, 2), (0.06, 40, 90)]),
    "wool": (0.95, [(0.06, 2, 2), (0.025, 8, 8)]),
    "knit": (1.0, [(0.05, 4, 3), (0.02, 30, 30)]),
    "linen": (0.9, [(0.035, 1.5, 26), (0.035, 26, 1.5), (0.012, 40, 40)]),
    "satin": (0.35, [(0.015, 3, 120), (0.025, 40, 160)]),
    "tulle": (0.7, [(0.045, 5, 140), (0.03, 2, 2)]),
    "corduroy": (0.95, [(0.03, 2, 8), (0.035, 30, 60)]),
    "leather": (0.45, [(0.04, 3, 3), (0.05, 36, 36)]),
}
_RIBS = {"knit": 44, "corduroy": 64}  # in a tile


class _Loom:
    """A tile being printed, with the colours, the scale and the randomness that its print draws on."""

    def __init__(self, spec: FabricSpec) -> None:
        self.rng = np.random.default_rng(spec.seed)
        self.scale = spec.scale
        ground = srgb(spec.colours[0])
        contrast = srgb("#22242c" if ground.mean() > 140 else "#ece8de")
        given = [srgb(colour) for colour in spec.colours[1:]] or [contrast]
        self.inks = [*given, (ground + given[0]) / 2, 0.55 * ground][:3]
        self.canvas = np.tile(ground, (_SIZE, _SIZE, 1))

    def repeats(self, usual: int) -> int:
        """How many motifs fit across the tile: a whole number, so that it has no seam."""
        return max(1, round(usual / self.scale))

    def noise(self, size: float) -> Array:
        return noise(self.rng, _SIZE, min(size * self.scale, _SIZE / 2))

    def print(self, ink: int, cover: Array) -> None:
        self.canvas = paint(self.canvas, self.inks[ink], cover)


def _band(position: Array, repeats: int, width: float, centre: float = 0.5) -> Array:
    """Cover of a band that fills `width` of each repeat, with edges one texel soft."""
    distance = np.abs((position * repeats - centre + 0.5) % 1 - 0.5)
    return np.clip((width / 2 - distance) * _SIZE / repeats + 0.5, 0, 1)


def _half_drop(repeats: int) -> tuple[Array, Array]:
    """Coordinates from -0.5 to 0.5 in the cells of a lattice that is turned through 45 degrees."""
    return ((_U + _V) * repeats) % 1 - 0.5, ((_U - _V) * repeats) % 1 - 0.5


def _stripes(loom: _Loom) -> None:
    loom.print(0, _band(_V, loom.repeats(10), 0.42))


def _pinstripe(loom: _Loom) -> None:
    loom.print(0, 0.6 * _band(_U, loom.repeats(24), 0.11))


def _plaid(loom: _Loom) -> None:
    repeats = loom.repeats(5)
    for ink, width, centre in ((0, 0.42, 0.5), (2, 0.14, 0.5), (1, 0.06, 0.0)):
        for position in (_U, _V):
            loom.print(ink, 0.5 * _band(position, repeats, width, centre))


def _gingham(loom: _Loom) -> None:
    for position in (_U, _V):
        loom.print(0, 0.55 * _band(position, loom.repeats(14), 0.5))


def _dots(loom: _Loom) -> None:
    loom.print(0, ramp(np.hypot(*_half_drop(loom.repeats(8))), 0.25, 0.22))


def _floral(loom: _Loom) -> None:
    """Leaves, then flowers and their hearts, one to a cell, each with a place, size and turn of its own."""
    repeats = loom.repeats(6)
    for ink, petals, depth, shift in ((1, 2, 0.75, 0.5), (1, 3, 0.7, 0.25), (0, 5, 0.4, 0.0)):
        u, v = (_U * repeats + shift) % repeats, (_V * repeats + shift) % repeats
        draws = loom.rng.random((4, repeats, repeats), np.float32)[:, v.astype(int), u.astype(int)]
        size = 0.24 + 0.16 * draws[0]
        x, y = (axis % 1 - size - (1 - 2 * size) * draw for axis, draw in ((u, draws[1]), (v, draws[2])))
        lobes = np.abs(np.cos(petals / 2 * (np.arctan2(y, x) + 6.3 * draws[3])))
        reach = np.hypot(x, y) / size
        loom.print(ink, ramp(reach - (1 - depth + depth * lobes ** (3 / petals * depth * 3)), 0.0, -0.08))
    loom.print(2, ramp(reach, 0.27, 0.2))


def _chevron(loom: _Loom) -> None:
    repeats = loom.repeats(6)
    zigzag = _V + np.abs((_U * repeats) % 1 - 0.5) / repeats
    loom.print(0, _band(zigzag, repeats, 0.3))
    loom.print(1, _band(zigzag, repeats, 0.16, 0.0))


def _camouflage(loom: _Loom) -> None:
    for ink in range(3):
        loom.print(ink, ramp(loom.noise(44) + 0.25 * loom.noise(14), 0.5, 0.62))


def _tiles(loom: _Loom) -> None:
    x, y = _half_drop(loom.repeats(5))
    square, round_ = np.maximum(np.abs(x), np.abs(y)), np.hypot(x, y)
    loom.print(0, ramp(square, 0.43, 0.45))
    loom.print(1, ramp(np.abs(round_ - 0.27), 0.06, 0.04))
    loom.print(0, ramp(np.abs(x) + np.abs(y), 0.16, 0.14))


def _marble(loom: _Loom) -> None:
    for ink in (1, 0):
        loom.print(ink, 0.85 * ramp(np.sin(3.5 * loom.noise(110) + 0.7 * loom.noise(24)), 0.1, 1.0))


_PRINTS: dict[str, Callable[[_Loom], None]] = {
    "stripes": _stripes,
    "pinstripe": _pinstripe,
    "plaid": _plaid,
    "gingham": _gingham,
    "dots": _dots,
    "floral": _floral,
    "chevron": _chevron,
    "camouflage": _camouflage,
    "tiles": _tiles,
    "marble": _marble,
}


@lru_cache(maxsize=32)
def fabric(spec: FabricSpec) -> Material:
    """Paint a fabric. Even a plain one has grain, as real cloth does."""
    loom = _Loom(spec)
    if spec.pattern in _PRINTS:
        _PRINTS[spec.pattern](loom)
    roughness, layers = _WEAVES.get(spec.pattern, _WEAVES["plain"])
    grain = np.sum([gain * noise(loom.rng, _SIZE, across, down) for gain, across, down in layers], axis=0)
    if spec.pattern in _RIBS:
        grain += 0.09 * np.sin(2 * np.pi * loom.repeats(_RIBS[spec.pattern]) * _U)
    texture = to_bytes(loom.canvas + grain[..., None] * (0.75 * loom.canvas + 25))
    return Material(spec.pattern, "leather" if spec.pattern == "leather" else "fabric", texture, roughness)
