"""Environments keep their promises, and HDRIs become the right light."""

import cv2
import numpy as np
import OpenEXR
import pytest

from dynact4d.base.errors import InputError
from dynact4d.engines.native import skies, volumes
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.lighting import Lamp, Lighting, sky_directions, solid_angles, tone_map
from dynact4d.engines.native.places import random_place
from dynact4d.manifest.schema import ENVIRONMENTS, EnvironmentSpec

NAMED = [EnvironmentSpec(name=name) for name in ("studio", "room", "park")]
RANDOM = [EnvironmentSpec(name="random", seed=seed) for seed in range(12)]
UP = np.array([0.0, 0.0, 1.0])


def sunny_sky(direction):
    return (0.5 + 900 * (sky_directions(128) @ direction > 0.9995))[..., None].repeat(3, 2).astype(np.float32)


def save_hdr(path, image):
    path.write_bytes(cv2.imencode(".hdr", image[..., ::-1])[1].tobytes())
    return path


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_name_is_lit_to_about_the_same_level(name):
    lighting = build_environment(EnvironmentSpec(name=name)).lighting
    indoors = Lighting(
        lighting.sky, lighting.backdrop, None if name == "room" else lighting.sun, lighting.lamps
    )
    assert 0.7 < indoors.irradiance(UP).mean() / np.pi < 2.5


@pytest.mark.parametrize("spec", NAMED + RANDOM, ids=lambda spec: f"{spec.name}{spec.seed}")
def test_scenery_is_small_and_leaves_room_for_the_cameras(spec):
    environment = build_environment(spec)
    vertices, faces = mesh = environment.mesh
    assert len(faces) < 26_000
    assert all(np.isfinite(array).all() for array in (vertices, environment.look.uv, environment.tint))
    corners = vertices[faces]
    near = (np.linalg.norm(corners[..., :2], axis=-1).min(axis=1) < 14) & corners[..., 2].any(axis=1)
    x, y, z = volumes.Samples.on(mesh._replace(faces=faces[near]), 100_000).of(vertices.astype(np.float32)).T
    assert np.hypot(x, y)[z < 3.1].min() > 7


def test_a_seed_always_draws_the_same_place():
    first, again, other = (random_place.build(np.random.default_rng(seed)) for seed in (5, 5, 6))
    assert np.array_equal(first.mesh.vertices, again.mesh.vertices)
    assert np.array_equal(first.look.materials[0].texture, again.look.materials[0].texture)
    assert not np.array_equal(first.look.materials[0].texture, other.look.materials[0].texture)


def test_random_places_share_no_texture_or_light_with_the_benchmark():
    def traits(specs):
        places = [build_environment(spec) for spec in specs]
        textures = {m.texture.tobytes() for p in places for m in p.look.materials if m.texture.size > 3}
        return textures | {lamp.direction.tobytes() for p in places for lamp in p.lighting.sources}

    assert not traits(NAMED) & traits(RANDOM[-4:])


def test_irradiance_matches_the_integral_over_a_smooth_sky():
    directions = sky_directions(32)
    sky = (1 + directions @ (0.3, -0.5, 0.4))[..., None] ** 2 * (1, 0.5, 0.2)
    normal = np.array([0.6, -0.48, 0.64])
    weights = np.maximum(directions @ normal, 0) * solid_angles(32)
    assert Lighting(sky, sky).irradiance(normal) == pytest.approx(np.tensordot(weights, sky, 2), rel=0.005)


def test_the_tone_curve_rises_from_black_to_white():
    levels = tone_map(np.geomspace(1e-5, 100, 3000)).astype(int)
    assert (levels[0], levels[-1]) == (0, 255)
    assert set(np.diff(levels)) == {0, 1}


def test_an_hdris_sun_is_found_and_its_light_is_kept():
    direction = Lamp.at(70, 50, np.ones(3), 0).direction
    image = sunny_sky(direction)
    lighting = skies.split_hdri(image)
    assert lighting.sun.direction @ direction > np.cos(np.radians(1.5))
    assert lighting.lamps == ()
    weights = np.maximum(sky_directions(128) @ UP, 0) * solid_angles(128)
    assert lighting.irradiance(UP) == pytest.approx(np.tensordot(weights, image, 2), rel=0.03)


def test_an_hdri_replaces_the_light_and_keeps_the_scenery(tmp_path):
    direction = Lamp.at(120, 40, np.ones(3), 0).direction
    path = save_hdr(tmp_path / "ciel d'été.hdr", sunny_sky(direction))
    park, room = (build_environment(EnvironmentSpec(name=name, hdri=str(path))) for name in ("park", "room"))
    assert park.lighting.sun.direction @ direction > 0.999
    assert room.lighting.lamps[0].direction @ direction > 0.999
    assert np.array_equal(park.mesh.vertices, build_environment(NAMED[2]).mesh.vertices)


def test_exr_and_radiance_files_read_alike(tmp_path):
    image = sunny_sky(UP) * np.array([1, 0.5, 0.25], np.float32)
    OpenEXR.File({}, {"RGB": image}).write(str(tmp_path / "sky.EXR"))
    for path in (tmp_path / "sky.EXR", save_hdr(tmp_path / "sky.hdr", image)):
        assert np.allclose(skies.read_hdri(path), image, rtol=0.03)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("empty.hdr", b"", "cannot be read"),
        ("text.exr", b"not an image", "cannot be read"),
        ("cut.hdr", cv2.imencode(".hdr", sunny_sky(UP))[1].tobytes()[:300], "cannot be read"),
        ("photo.png", cv2.imencode(".png", np.ones((8, 16, 3), np.uint8))[1].tobytes(), "cannot be read"),
        ("square.hdr", cv2.imencode(".hdr", np.ones((8, 8, 3), np.float32))[1].tobytes(), "8x8"),
        ("night.hdr", cv2.imencode(".hdr", np.zeros((8, 16, 3), np.float32))[1].tobytes(), "black"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_hdri_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        skies.read_hdri(tmp_path / name)


@pytest.mark.parametrize("name", ["lebombo", "rooitou_park", "studio_small_03"])
def test_photographed_hdris_give_finite_exposed_light(shared, name):
    path = shared / "assets" / "hdri" / f"{name}_1k.hdr"
    lighting = build_environment(EnvironmentSpec(name="none", hdri=str(path))).lighting
    assert 1 <= len(lighting.sources) <= 3
    assert lighting.sky.min() >= 0
    assert 0.5 < lighting.irradiance(UP).mean() / np.pi < 2.5
