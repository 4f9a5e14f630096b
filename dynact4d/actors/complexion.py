"""The skin's texture: tone and grain, lips, brows, lashes, beard, the roots of the hair, and underwear."""

from functools import cache

import numpy as np
from scipy.ndimage import distance_transform_edt

from dynact4d.actors.colours import srgb
from dynact4d.actors.head import bearings, hairline, head_coordinates, on_ear
from dynact4d.actors.makehuman import BODY_VERTICES, template
from dynact4d.actors.noise import noise, paint, to_bytes
from dynact4d.actors.rigging import marker, skin_weights
from dynact4d.actors.spec import CharacterSpec
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Material
from dynact4d.geometry.camera import Camera, intrinsic_matrix
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.geometry.mesh import Mesh, vertex_normals
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import Hits, rasterise

_SIZE = 1024
_TONES = np.array([srgb(tone) for tone in ("#e6bfa8", "#d6a784", "#b58058", "#835336", "#492c1f")])
_BLOOD = np.array([1.0, 0.8, 0.8], np.float32)  # what a full flush multiplies the skin's colour by


@cache
def _texels() -> tuple[Hits, Array]:
    """The spot on the body that each texel shows, and for every texel (size * size,) the nearest such hit."""
    corners = template().uv.reshape(-1, 2)
    sheet = Mesh(np.column_stack([corners, np.ones(len(corners))]), np.arange(len(corners)).reshape(-1, 3))
    hits = rasterise(Camera(intrinsic_matrix(_SIZE, _SIZE, 0, 0), np.eye(4), _SIZE, _SIZE), sheet)
    index = np.full((_SIZE, _SIZE), -1, np.int32)
    index[hits.rows, hits.columns] = np.arange(len(hits.rows))
    rows, columns = distance_transform_edt(index < 0, return_distances=False, return_indices=True)
    return hits, index[rows, columns].ravel()


@cache
def _head_texels() -> tuple[Array, Array]:
    """The indices (N,) of the hits on the head, and their head coordinates (N, 3)."""
    points = propagate(_texels()[0], template().faces, head_coordinates())
    on_head = np.flatnonzero(points[:, 2] > -135)
    return on_head, points[on_head]


def underwear() -> Array:
    """(B,) metres inside the hems of the shorts and top worn under every outfit; negative outside them."""
    x, _, z = template().vertices[:BODY_VERTICES].T
    return np.maximum(
        np.minimum(0.22 - np.abs(x), 0.088 - np.abs(z - 0.022)),
        np.minimum(0.172 - np.abs(x), 0.05 - np.abs(z - 0.37)),
    )


def _tone(depth: float) -> Array:
    return np.array([np.interp(depth, np.linspace(0, 1, len(_TONES)), channel) for channel in _TONES.T])


def _undertones(character: CharacterSpec) -> Array:
    """(B, 3) colours that vary slowly: flushed cheeks, ears and joints, shaded sockets, paler palms."""
    base = template().vertices
    body, head = base[:BODY_VERTICES], head_coordinates()
    mirrored = np.column_stack([np.abs(head[:, 0]), head[:, 1:]])

    def near(centre: tuple[float, float, float], reach: float) -> Array:
        return ramp(np.linalg.norm(mirrored - centre, axis=1), reach, 0)

    flush = 0.45 * near((46, -8, -33), 38) + 0.4 * near((0, -40, -35), 26) + 0.45 * near((85, 80, -15), 42)
    palms = np.zeros(len(body))
    normals = vertex_normals(body, template().faces)
    for side, sign in (("left", 1), ("right", -1)):
        for joint, reach in (("knee", 0.1), ("elbow", 0.07), ("finger-3-3", 0.12)):
            flush += 0.3 * ramp(np.linalg.norm(body - marker(base, f"{side[0]}-{joint}"), axis=1), reach, 0)
        wrist, index, little = (marker(base, f"{side[0]}-{j}") for j in ("hand", "finger-2-1", "finger-5-1"))
        inward = sign * np.cross(little - wrist, index - wrist)
        hand = skin_weights()[:BODY_VERTICES, [JOINT_NAMES.index(f"{side}_{j}") for j in ("wrist", "hand")]]
        palms += hand.sum(axis=1) * ramp(normals @ inward / np.linalg.norm(inward), -0.1, 0.5)
    colours = paint(_tone(character.skin_tone), _tone(0.45 * character.skin_tone) * _BLOOD**0.25, palms)
    shade = 1 - (0.13 + 0.001 * character.age) * near((29, -12, 1), 26)
    return colours * _BLOOD ** flush[:, None] * shade[:, None]


def _paint_face(canvas: Array, points: Array, grain: Array, character: CharacterSpec) -> Array:
    """Lips, lashes, brows and lines of age, on the colours (N, 3) at points (N, 3) of the face."""
    x, y, z = np.abs(points[:, 0]), points[:, 1], points[:, 2]
    male = character.gender
    lines = ramp(np.sin(0.62 * z + 0.0012 * x**2), 0.55, 1) * ramp(np.abs(z - 42), 17, 8) * ramp(x, 52, 25)
    lines += ramp(np.abs(np.hypot((x - 31) / 1.4, z - 1) - 13), 2, 0) * ramp(z, -4, -9)
    lines += ramp(np.abs(x - 20 - 0.42 * (-z - 42)), 3.5, 0) * ramp(np.abs(z + 56), 20, 9)
    canvas = canvas * (1 - 0.13 * ramp(character.age, 35, 70) * lines)[:, None]

    bow = 10.2 - 1.4 * ramp(x, 5, 0)
    height = np.where(z > -67.5, bow, 11.0) * np.maximum(1 - (x / 25.5) ** 2, 1e-3) ** 0.7
    lips = ramp(np.abs(z + 67.5) - height, 1.0, -1.5) * ramp(x, 26, 23)
    rose = np.array([0.9, 0.62 + 0.1 * male, 0.68 + 0.08 * male]) ** (1 - 0.35 * character.skin_tone)
    canvas = paint(canvas, canvas * rose, lips)
    canvas = paint(canvas, 0.4 * canvas, ramp(np.abs(z + 67.5), 1.6, 0.3) * ramp(x, 27, 22))

    lid = np.hypot((x - 31.5) / 13.5, (z - 0.3) / 4.9)
    lashes = np.where(z > 0, ramp(lid, 1.55 - 0.2 * male, 1.1) * 0.9, ramp(lid, 1.3, 1.0) * 0.4)
    canvas = paint(canvas, srgb("#1d1412"), lashes * (y < 5))

    arch = np.interp(x, [10, 25, 43, 58], [16.5 - male, 19.5 - 1.5 * male, 19.5 - 1.5 * male, 12])
    width = np.interp(x, [8, 14, 40, 59], [1.2, 2.6, 2.1, 0.4]) * (1 + 0.4 * male)
    brows = ramp(np.abs(z - arch) - width + 0.3 * grain, 1.5, -1.5) * ramp(x, 7, 15) * ramp(x, 60, 53)
    return paint(canvas, 0.62 * srgb(character.hair_colour), 0.82 * brows)


def _paint_roots(canvas: Array, points: Array, grain: Array, character: CharacterSpec) -> Array:
    """The scalp and the beard, on the colours (N, 3) at points (N, 3) on the head."""
    x, y, z = np.abs(points[:, 0]), points[:, 1], points[:, 2]
    azimuth, elevation = bearings(points)
    cover = ramp(elevation - hairline(azimuth) + 0.45 * grain, -3.5, 2.0) * (
        0.85 + 0.15 * (character.hair != "buzz")
    )
    if character.hair == "bald":  # a fringe is left around the back and the sides
        cover *= 0.75 * ramp(elevation + 2 * grain, 20, 2) * ramp(np.abs(azimuth), 52, 68)
    if character.beard:
        cheek = np.interp(x, [0, 14, 27, 36, 55, 66, 72], [-49, -50, -56, -59, -48, -30, -10])
        throat = np.interp(y, [20, 42, 56, 64], [-128, -112, -75, -30])
        mouth = np.hypot(x / 27, (z + 69) / 12.5)
        beard = ramp(cheek - z + 1.5 * grain, -3, 5) * ramp(z - throat, -8, 8) * ramp(y, 66, 56)
        density = np.clip(character.beard * (0.85 + 0.2 * grain), 0, 1)
        cover = np.maximum(cover, beard * ramp(mouth, 0.9, 1.15) * density)
    hair = srgb(character.hair_colour) * (0.85 + 0.13 * grain[:, None])
    return paint(canvas, hair, cover * ~(on_ear(points) & (y > 62) & (z < 8)))


def skin_material(character: CharacterSpec) -> Material:
    """The skin, laid out on the base mesh's uv."""
    hits, nearest = _texels()
    rng = np.random.default_rng(character.seed)
    spot = hits.rows * _SIZE + hits.columns
    grain, freckles, mottle = (
        np.tile(noise(rng, _SIZE // 2, blob), (2, 2)).ravel()[spot] for blob in (1.2, 3, 16)
    )
    canvas = propagate(hits, template().faces, _undertones(character))
    marks = 0.01 * grain + 0.012 * mottle - (0.06 + 0.001 * character.age) * ramp(freckles, 2.4, 3.4)
    canvas *= 1 + marks[:, None] * np.array([0.8, 1.1, 1.2], np.float32)
    covered = propagate(hits, template().faces, underwear()[:, None])[:, 0] > 0
    canvas[covered] = srgb("#34353b") * (1 + 0.06 * grain[covered, None])
    head, points = _head_texels()
    front = (points[:, 1] < 30) & (np.abs(points[:, 2] + 10) < 75)
    canvas[head[front]] = _paint_face(canvas[head[front]], points[front], grain[head[front]], character)
    canvas[head] = _paint_roots(canvas[head], points, grain[head], character)
    return Material("skin", "skin", to_bytes(canvas).take(nearest, axis=0).reshape(_SIZE, _SIZE, 3), 0.5)
