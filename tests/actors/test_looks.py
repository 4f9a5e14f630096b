import numpy as np
import pytest
import trimesh

from dynact4d.actors.body import build_body
from dynact4d.actors.fabric_spec import PATTERNS, PRINTS, FabricSpec, random_fabric
from dynact4d.actors.fabrics import fabric
from dynact4d.actors.figure import build_figure
from dynact4d.actors.hair import build_hair
from dynact4d.actors.shoes import build_shoes
from dynact4d.actors.spec import HAIR_STYLES, SHOE_STYLES, CharacterSpec
from dynact4d.geometry.camera import Camera, intrinsic_matrix, look_at
from dynact4d.geometry.mesh import COVERINGS, Mesh
from dynact4d.geometry.raster import rasterise


def seen_faces(vertices, faces, position, target):
    """The face that each pixel sees, through a narrow camera."""
    camera = Camera(intrinsic_matrix(400, 400, 80, 80), look_at(position, target), 160, 160)
    return rasterise(camera, Mesh(vertices, faces)).triangle


@pytest.mark.parametrize("pattern", PATTERNS)
def test_fabrics_tile_and_have_detail(pattern):
    texture = fabric(FabricSpec(pattern=pattern, colours=("navy",), scale=1.37)).texture.astype(float)
    assert texture.std(axis=(0, 1)).max() > (10 if pattern in PRINTS else 1)
    for axis in (0, 1):
        steps = np.abs(texture - np.roll(texture, 1, axis)).mean(axis=(1 - axis, 2))
        assert steps[0] <= 1.2 * steps[1:].max()


def test_random_fabrics_are_seeded():
    first, second, other = (random_fabric(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first == second != other
    assert np.array_equal(fabric(first).texture, fabric.__wrapped__(second).texture)


@pytest.mark.parametrize("style", HAIR_STYLES[2:])
@pytest.mark.parametrize("height", [1.45, 2.1])
def test_hair_covers_the_scalp_and_clears_the_face(style, height):
    body = build_body(CharacterSpec(height=height, hair=style))
    shell = build_hair(body)[0]
    assert np.isfinite(shell.vertices).all() and np.isfinite(shell.look.uv).all()
    vertices = np.concatenate([body.vertices, shell.vertices])
    faces = np.concatenate([body.faces, shell.faces + len(body.vertices)])
    crown = body.vertices[:, 2].max()
    for side in [(0, 0.1, 1), (1, 0, 0), (0, 1, 0), (0, -1, 0)]:
        seen = seen_faces(vertices, faces, body.joint("head") + side, body.joint("head"))
        skin = body.vertices[body.faces[seen[seen < len(body.faces)]], 2]
        assert skin.min(axis=1).max() < crown - 0.025
    assert skin.max() > crown - 0.125  # the eyes show from the front


@pytest.mark.parametrize("style", SHOE_STYLES)
def test_shoes_stand_on_the_floor_and_leave_no_hole(style):
    body = build_body(CharacterSpec(shoes=style))
    shoes = build_shoes(body)
    assert shoes.vertices[:, 2].min() == 0
    assert shoes.vertices[:, 1].min() == pytest.approx(body.rig.toes[0, 1], abs=0.004)
    assert shoes.vertices[:, 1].max() == pytest.approx(body.rig.heels[0, 1], abs=0.004)
    assert trimesh.Trimesh(shoes.vertices, shoes.faces).volume > 0
    vertices = np.concatenate([body.vertices, shoes.vertices])
    faces = np.concatenate([body.faces, shoes.faces + len(body.vertices)])
    foot = body.joint("left_foot")
    for side in [(1, 0, 0.2), (0, -1, 0.2), (0, 1, 0.2), (0, -0.5, 0.8), (0, 0.2, -1)]:
        seen = seen_faces(vertices, faces, foot + side, foot)
        assert shoes.hides[seen[seen < len(body.faces)]].sum() <= 5


def test_a_figure_has_eyes_and_underwear():
    body = build_body(CharacterSpec.named("c01"))
    figure = build_figure(body)
    assert figure.weights.sum(axis=1) == pytest.approx(1)
    seen = seen_faces(figure.vertices, figure.faces, body.joint("head") - [0, 1, 0], body.joint("head"))
    kinds = [figure.look.materials[material].kind for material in figure.look.material[seen]]
    assert 20 < kinds.count("eye") < 200
    hips = np.abs(body.vertices[body.faces, 2].mean(axis=1) - body.joint("left_hip")[2]) < 0.03
    assert (figure.coverings[: len(body.faces)][hips] == COVERINGS.index("tight_cloth")).all()
    texture = figure.look.materials[0].texture
    columns, rows = (figure.look.uv[: len(body.faces)][hips].mean(axis=1) * len(texture)).astype(int).T
    assert texture[rows, columns].max() < 80
