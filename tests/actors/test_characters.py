import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
import yaml

from dynact4d.actors.body import SOLE, build_body
from dynact4d.actors.fabric_spec import PATTERNS, FabricSpec
from dynact4d.actors.makehuman import BODY_FACES, BODY_VERTICES
from dynact4d.actors.shape import physique
from dynact4d.actors.spec import CHARACTERS, HAIR_STYLES, SHOE_STYLES, CharacterSpec, random_character
from dynact4d.base.errors import InputError
from dynact4d.base.spec import validate
from dynact4d.geometry.joints import JOINT_NAMES, PARENTS

CAST = [CharacterSpec.named(name) for name in CHARACTERS]
EXTREMES = [
    CharacterSpec(gender=g, age=age, height=height, weight=weight, muscle=1 - weight, bust=weight)
    for g, age, height, weight in [(0, 18, 1.45, 0), (1, 90, 1.45, 1), (0, 90, 2.1, 1), (1, 18, 2.1, 0)]
]


def test_the_cast_spans_people():
    assert [character.label for character in CAST] == [f"c{n:02}" for n in range(1, 11)]
    assert sum(character.gender for character in CAST) == 5
    assert np.ptp([character.height for character in CAST]) > 0.4
    assert np.ptp([character.age for character in CAST]) > 35
    assert (np.array([character.ancestry for character in CAST]).max(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("c1", "c01|c10"),
        ({"age": 17}, "age.*18"),
        ({"name": "c01", "age": 12}, "age.*18"),
        ({"height": 170}, "height.*2.1"),
        ({"hieght": 1.7}, "height"),
        ({"hair": "ponytale"}, "ponytail"),
        ({"hair_colour": "blondish"}, "hair_colour.*blondish"),
    ],
)
def test_bad_characters_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        validate(CharacterSpec, data, "cast.yaml")


def test_a_variation_does_not_pass_as_one_of_the_cast():
    varied = validate(CharacterSpec, {"name": "c03", "hair": "bun"}, "cast.yaml")
    assert (varied.height, varied.hair) == (CAST[2].height, "bun")
    assert varied.label.startswith("c03-")
    assert CharacterSpec(name="Zoë").label == "Zoë"
    assert CharacterSpec(age=30).label != CharacterSpec(age=31).label


def test_characters_survive_json():
    for character in [*CAST, CharacterSpec(), random_character(np.random.default_rng(0))]:
        again = CharacterSpec.model_validate_json(character.model_dump_json())
        assert (again, again.label) == (character, character.label)


def test_random_characters_are_seeded_and_outside_the_cast():
    first, second = ([random_character(np.random.default_rng(seed)) for seed in range(200)] for _ in range(2))
    assert first == second
    assert len({character.label for character in first} - set(CHARACTERS)) == 200


@pytest.mark.parametrize("character", CAST + EXTREMES, ids=lambda character: character.label)
def test_a_body_is_as_tall_as_asked_and_its_rig_fits(character):
    body = build_body(character)
    z = body.vertices[:, 2]
    assert (z.min(), np.ptp(z)) == pytest.approx((SOLE, character.height))
    for name in JOINT_NAMES:
        if name.startswith("left"):
            assert body.joint(name)[0] > 0
            assert body.joint(name) * [-1, 1, 1] == pytest.approx(body.joint("right" + name[4:]), abs=2e-3)
    assert (body.rig.toes[:, 1] < body.rig.heels[:, 1] - 0.18).all()
    level, half_width, front, back = body.rig.trunk.T
    assert (np.diff(level) > 0).all() and (half_width > 0.08).all() and (back - front > 0.08).all()


def test_the_body_is_closed_and_faces_outwards(heavy_body):
    mesh = trimesh.Trimesh(heavy_body.vertices, heavy_body.faces, process=False)
    assert (len(mesh.vertices), len(mesh.faces)) == (BODY_VERTICES, BODY_FACES)
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert 0.07 < mesh.volume < 0.12
    assert heavy_body.weights.sum(axis=1) == pytest.approx(1)
    assert (heavy_body.weights.max(axis=0) > 0.4).all()


def test_bones_are_as_long_as_smpls():
    # Centimetres from each joint to its parent in SMPL's neutral body, which is about 1.72 m tall.
    smpl = {
        "left_hip": 11.5, "spine1": 11.2, "left_knee": 37.7, "spine2": 13.5, "left_ankle": 40.1,
        "spine3": 5.9, "left_foot": 13.4, "neck": 21.8, "left_collar": 14.9, "head": 8.3,
        "left_shoulder": 9.6, "left_elbow": 26.1, "left_wrist": 24.9,
    }  # fmt: skip
    body = build_body(CharacterSpec(height=1.72))
    for name, length in smpl.items():
        bone = body.joint(name) - body.rig.joints[PARENTS[JOINT_NAMES.index(name)]]
        assert 100 * np.linalg.norm(bone) == pytest.approx(length, abs=2), name


def test_specs_are_light_and_bodies_need_no_torch():
    script = (
        "import sys; import dynact4d.actors.spec as s, dynact4d.actors.fabric_spec;"
        "assert not {'scipy', 'numba'} & set(sys.modules);"
        "from dynact4d.actors.body import build_body; build_body(s.CharacterSpec());"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(not os.environ.get("DYNACT4D_TEST_ANNY"), reason="anny builds a cache of 830 MB first")
def test_shapes_are_those_of_annys_own_model():
    import anny

    model = anny.Anny(
        topology="makehuman", rig="makehuman", phenotypes="all", phenotype_blendshapes="original"
    )
    for character in CAST + EXTREMES:
        phenotype = dict(
            zip(("african", "asian", "caucasian"), character.ancestry),
            gender=1 - character.gender,
            age=2 / 3 + max(character.age - 25, 0) / 65 / 3,
            muscle=character.muscle,
            weight=character.weight,
            cupsize=character.bust,
            proportions=0.4,
        )
        for height, ours in enumerate(physique(character)):
            theirs = model(phenotype_kwargs=phenotype | {"height": float(height)})["rest_vertices"][0].numpy()
            assert np.abs(ours - theirs).max() < 1e-6


def test_the_manuals_examples_are_valid():
    manual = (Path(__file__).parents[2] / "docs/characters.md").read_text(encoding="utf-8")
    examples = yaml.safe_load("".join(re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)))
    assert CharacterSpec(**examples["character"]).label == "runner"
    assert FabricSpec(**examples["fabric"]).colours[0] == "#000080"
    for name in (*CharacterSpec.model_fields, *HAIR_STYLES, *SHOE_STYLES, *PATTERNS):
        assert f"`{name}`" in manual
