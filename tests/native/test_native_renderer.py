"""The renderer's pictures agree with the labels, with closed forms, and with each other."""

import numpy as np
import pytest

from dynact4d.engines.native import shapes
from dynact4d.engines.native.colour import linear_from_srgb
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.lighting import Lamp, Lighting, tone_map
from dynact4d.engines.native.renderer import Renderer
from dynact4d.engines.native.scenery import Builder, Environment
from dynact4d.geometry.appearance import Look, Material
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix, look_at
from dynact4d.geometry.mesh import Mesh, Topology
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import rasterise
from dynact4d.manifest.schema import EnvironmentSpec

WHITE_SKY = np.ones((16, 32, 3), np.float32)
VOID = Environment(None, None, Lighting(0.5 * WHITE_SKY, 0 * WHITE_SKY))
BALL = shapes.ball((0.6, 0.6, 0.6), (0, 0, 1), sides=48)
CARD = shapes.wall(-0.6, 0.6, 0.5, 1.5, step=9)


def filming(*positions, target=(0, 0, 1), focal=150):
    poses = np.array([look_at(position, target, roll=0.1) for position in positions])
    return CameraPath(intrinsic_matrix(focal, 1.1 * focal, 83.3, 57.6), poses, 160, 120)


def painted(mesh, texture, repeats=1.0):
    """A look whose u is the world's x and whose v is its -z."""
    uv = mesh.vertices[mesh.faces][..., ::2] * (repeats, -repeats)
    material = Material("test", "matte", np.asarray(texture, np.uint8), roughness=1)
    return Look(uv.astype(np.float32), np.zeros(len(uv), int), (material,))


def plain(mesh, colour=(200, 200, 200)):
    return painted(mesh, [[colour]])


def picture(environment, mesh, look, path):
    renderer = Renderer(environment, Topology.unlabelled(mesh.faces), look, [path])
    return next(renderer.render(0, mesh.vertices))[0].astype(int)


def yard(sun=None, *props):
    builder = Builder()
    builder.add(shapes.ground([0, 9, 60]), "#808080")
    for prop in props:
        builder.add(prop, "#00ff00")
    return builder.environment(Lighting(0.3 * WHITE_SKY, 0 * WHITE_SKY, sun))


def pixel_of(path, point):
    camera = path.at(0)
    column, row = camera.project(camera.to_camera(np.array(point, float))).astype(int)
    return row, column


def test_a_matte_card_under_a_uniform_sky_has_the_radiance_of_its_albedo():
    image = picture(VOID, CARD, plain(CARD, (200, 120, 60)), filming((0, -3, 1)))
    expected = tone_map(0.5 * linear_from_srgb(np.array([200, 120, 60])))
    assert np.abs(image[57, 83] - expected).max() <= 5


def test_coverage_is_centred_on_the_labels_pixels():
    path = filming((0.7, -3, 1.6))
    green = picture(VOID, CARD, plain(CARD), path)[..., 1]
    coverage = green / np.median(green[green > 0])
    fine = rasterise(path.at(0).scaled(8), CARD)
    rows, columns = np.indices(green.shape) + 0.5
    assert coverage.sum() == pytest.approx(len(fine) / 64, rel=0.01)
    assert np.average(columns, weights=coverage) == pytest.approx((fine.columns.mean() + 0.5) / 8, abs=0.05)
    assert np.average(rows, weights=coverage) == pytest.approx((fine.rows.mean() + 0.5) / 8, abs=0.05)
    assert ((coverage > 0.2) & (coverage < 0.8)).sum() > 60


def test_texture_lies_where_the_labels_put_the_surface():
    def wave(coordinate):
        return 140 + 90 * np.sin(2 * np.pi * 2 * coordinate)

    u, v = np.meshgrid((np.arange(64) + 0.5) / 64, (np.arange(32) + 0.5) / 32)
    look = painted(CARD, np.stack([wave(u), wave(v), 0 * u], axis=-1).round())
    path = filming((1.2, -1.6, 1.5))
    hits = rasterise(path.at(0), CARD)
    x, _, z = propagate(hits, CARD.faces, CARD.vertices).T
    inner = (np.abs(x) < 0.55) & (np.abs(z - 1) < 0.45)
    expected = tone_map(0.5 * linear_from_srgb(np.stack([wave(x), wave(-z)], -1).round().astype(int)))
    seen = hits.rows[inner], hits.columns[inner]
    errors = (picture(VOID, CARD, look, path)[seen][:, :2] - expected[inner]).ravel()
    slopes = [slope[seen].ravel() for slope in np.gradient(hits.dense(expected.astype(float)), axis=(0, 1))]
    offset_px = np.linalg.lstsq(np.column_stack([*slopes, np.ones_like(errors)]), errors, rcond=None)[0][:2]
    assert np.abs(offset_px).max() < 0.03
    assert errors.std() < 2


@pytest.mark.parametrize("size", [(64, 64), (6, 50)])
def test_a_pattern_finer_than_the_pixels_fades_to_its_mean(size):
    checks = 255 * (np.indices(size).sum(axis=0) % 2)[..., None].repeat(3, axis=2)
    image = picture(VOID, CARD, painted(CARD, checks, repeats=40), filming((1, -3, 1)))
    assert np.ptp(image[45:70, 70:95]) <= 3


def test_the_back_of_a_face_is_lit_as_its_front_is():
    environment, path = yard(Lamp.at(-70, 40, np.full(3, 2.0), 0.012)), filming((0, -3, 1))
    front, back = (
        picture(environment, mesh, plain(mesh), path)[57, 83]
        for mesh in (CARD, Mesh(CARD.vertices, CARD.faces[:, ::-1]))
    )
    assert np.abs(front - back).max() <= 3


def test_scenery_hides_the_subject_exactly_where_the_labels_say():
    environment, path = yard(None, shapes.box((0.1, 0.1, 3), (0.05, -1, 0))), filming((0, -3, 1))
    red = picture(environment, BALL, plain(BALL, (255, 0, 0)), path) @ (1, -1, 0) > 40
    hits, unhidden = rasterise(path.at(0), BALL, environment.mesh), rasterise(path.at(0), BALL)
    assert len(hits) < 0.8 * len(unhidden)
    assert (red != hits.dense(np.ones(len(hits), bool))).sum() < 0.1 * len(hits)
    assert not red[pixel_of(path, (0.05, -1.05, 1))]


def test_the_shadow_falls_away_from_the_sun():
    path = filming((0, -4, 3), target=(0, 0, 0))
    image = picture(yard(Lamp.at(0, 45, np.full(3, 3.0), 0.012)), BALL, plain(BALL), path)[..., 1]
    lit = image[pixel_of(path, (1, 0, 0))]
    assert image[pixel_of(path, (-1, 0, 0))] < 0.65 * lit
    assert image[pixel_of(path, (-1, -0.5, 0))] > 0.95 * lit


def test_a_roof_shades_the_subject_and_its_shadow_does_not_double():
    sun, path = Lamp.at(-90, 45, np.full(3, 3.0), 0.012), filming((0, -4, 3), target=(0, 0, 0.5))
    sunny, shaded = (
        picture(yard(sun, *roof), BALL, plain(BALL), path)[..., 1]
        for roof in ([], [shapes.box((8, 8, 0.1), (0, -6, 6))])
    )
    ball = pixel_of(path, (0, -0.2, 1.2))
    assert shaded[ball] < 0.7 * sunny[ball]
    assert shaded[pixel_of(path, (0.1, 1, 0))] > 0.9 * shaded[pixel_of(path, (1.5, 1, 0))]


def test_the_sun_does_not_leak_in_where_a_wall_meets_the_ceiling():
    path = filming((1, 5, 3.5), target=(1, 8.4, 4.5))
    image = picture(build_environment(EnvironmentSpec(name="room")), BALL, None, path)[..., 1]
    assert image[pixel_of(path, (1.4, 8.4, 4.72))] < image[pixel_of(path, (1.4, 8.4, 4.3))] + 10


def test_light_does_not_flicker_as_the_subject_crosses_voxels():
    mesh = shapes.joined([BALL, shapes.ball((0.3, 0.3, 0.3), (0.25, -0.25, 1.3), sides=32)])
    offsets = np.arange(30)[:, None] * (0.002, 0.001, 0.0015)
    poses = np.array([look_at(offset + (0, -2, 1), offset + (0, 0, 1)) for offset in offsets])
    path = CameraPath(intrinsic_matrix(150, 150, 40, 40), poses, 80, 80)
    environment = Environment(
        None, None, Lighting(*[0.3 * WHITE_SKY] * 2, Lamp.at(-45, 45, np.full(3, 2.0), 0.012))
    )
    renderer = Renderer(environment, Topology.unlabelled(mesh.faces), plain(mesh), [path])
    frames = [
        next(renderer.render(i, mesh.vertices + offset))[0].astype(int) for i, offset in enumerate(offsets)
    ]
    assert np.percentile(np.abs(np.diff(frames, axis=0)), 99.9) <= 2


def test_reflections_do_not_shimmer_as_a_small_view_pans():
    room, pose = build_environment(EnvironmentSpec(name="room")), look_at((0, 3.5, 1.3), (0, 0, 0.9))[None]
    away = Mesh(BALL.vertices + (0, 50, 0), BALL.faces)
    views = [
        picture(
            room, away, plain(away), CameraPath(intrinsic_matrix(320, 320, 160 + pan, 90), pose, 320, 180)
        )
        for pan in range(3)
    ]
    aligned = [view[:, 20 + pan : 300 + pan] for pan, view in enumerate(views)]
    assert np.percentile(np.abs(np.diff(aligned, axis=0)), 99) <= 3


@pytest.mark.parametrize("name", ["none", "room"])
def test_a_frame_is_the_same_whatever_was_drawn_before_or_beside_it(name):
    environment, topology = build_environment(EnvironmentSpec(name=name)), Topology.unlabelled(BALL.faces)
    eye, offsets = (0.5, -4, 1.8), [(0, 0, 0), (0.7, 0.3, -0.4), (30, 0, 0), (30, 0, 0), (-0.5, -1, 0.2)]
    together = Renderer(environment, topology, None, [filming((3, 1, 1)), filming(eye)])
    redrawn = Renderer(environment, topology, None, [filming(*[eye] * len(offsets))])
    previous = None
    for frame, offset in enumerate(offsets):
        _, (rgb, changed) = together.render(frame, BALL.vertices + offset)
        ((expected, everything),) = redrawn.render(frame, BALL.vertices + offset)
        assert np.array_equal(rgb, expected)
        assert everything is None
        assert (changed is None) == (frame == 0)
        if changed:
            previous[changed.slices] = rgb[changed.slices]
            assert np.array_equal(previous, rgb)
        previous = rgb.copy()


def test_a_bare_surface_gets_a_pattern_that_moves_with_it():
    shift = np.array([0.4, 0, 0.2])
    poses = np.array([look_at(offset + (0, -2, 1), offset + (0, 0, 1)) for offset in (0 * shift, shift)])
    path = CameraPath(intrinsic_matrix(150, 150, 30, 30), poses, 60, 60)
    renderer = Renderer(VOID, Topology.unlabelled(CARD.faces), None, [path])
    first, second = (next(renderer.render(i, CARD.vertices + i * shift))[0].astype(int) for i in range(2))
    assert first[..., 1].std() > 10
    assert np.abs(first - second).max() <= 2


@pytest.mark.parametrize(
    "scale, offset, eye",
    [
        (0, (0, 0, 1), (0, -3, 1)),
        (1e-4, (0, 0, 1), (0, -3, 1)),
        (1000, (0, 0, 0), (0, -3, 1)),
        (1, (1900, -1900, 0), (0, -3, 1)),
        (1, (0, 0, -5), (0, -3, -2)),
        (1, (0, 0, 0), (0, -3, 0)),
        (1, (0, 0, 0), (0, -0.1, 1)),
    ],
    ids=["collapsed", "tiny", "huge", "far", "underground", "camera on the floor", "camera inside"],
)
def test_odd_surfaces_and_cameras_still_give_a_picture(scale, offset, eye):
    mesh = Mesh(BALL.vertices * scale + offset, BALL.faces)
    image = picture(build_environment(EnvironmentSpec(name="studio")), mesh, None, filming(eye))
    assert image.shape == (120, 160, 3)
    assert image.std() > 3


def test_a_subject_under_the_floor_casts_no_shadow_on_it():
    environment, path = yard(Lamp.at(0, 60, np.full(3, 3.0), 0.012)), filming((0, -4, 3), target=(0, 0, 0))
    buried, away = (
        picture(environment, Mesh(BALL.vertices + offset, BALL.faces), None, path)
        for offset in ((0, 0, -1.4), (50, 0, 0))
    )
    assert np.array_equal(buried, away)
