"""Designs, and the meshes that are cut from them."""

import numpy as np
import pytest

from dynact4d.actors.body import build_body
from dynact4d.actors.cloth.constraints import edge_lengths, half_edges, twins, unique_edges
from dynact4d.actors.spec import CHARACTERS, CharacterSpec, random_character
from dynact4d.actors.wardrobe.spec import GARMENTS, GarmentSpec, random_garment
from dynact4d.actors.wardrobe.tailor import tailor
from dynact4d.base.errors import InputError
from dynact4d.base.spec import validate
from dynact4d.geometry.mesh import COVERINGS, PART_OF_JOINT, PARTS


def openings(faces):
    """How many closed borders a mesh has."""
    following, count = dict(half_edges(faces)[twins(faces) < 0].tolist()), 0
    while following:
        vertex, count = next(iter(following)), count + 1
        while vertex in following:
            vertex = following.pop(vertex)
    return count


def check_meshes(outfit):
    for layer in outfit.layers:
        cloth = layer.cloth
        border = half_edges(cloth.faces)[twins(cloth.faces) < 0]
        assert len(np.unique(half_edges(cloth.faces), axis=0)) == 3 * len(cloth.faces), "consistently wound"
        assert len(np.unique(border[:, 0])) == len(border), "no two openings touch"
        lengths = edge_lengths(cloth.vertices, unique_edges(cloth.faces))
        assert 0.001 < lengths.min() < lengths.max() < 0.09
    for piece in outfit.pieces:
        np.testing.assert_allclose(piece.weights.sum(axis=1), 1)
        assert len(np.unique(piece.faces)) == len(piece.vertices)
        assert len(piece.look.uv) == len(piece.coverings) == len(piece.faces)
        on_fabric = np.linalg.norm(np.diff(piece.look.uv, axis=1), axis=2) / 2
        in_space = np.linalg.norm(np.diff(piece.vertices[piece.faces], axis=1), axis=2)
        assert np.median(np.abs(on_fabric / in_space - 1)) < 0.08, "prints keep their size"


@pytest.mark.parametrize(("name", "character"), list(zip(GARMENTS, CHARACTERS, strict=True)))
def test_each_garment_is_a_clean_mesh_that_covers_hips_and_chest(name, character):
    body = build_body(CharacterSpec.named(character))
    outfit = tailor(GarmentSpec.named(name), body)
    check_meshes(outfit)
    assert 4000 < sum(len(piece.vertices) for piece in outfit.pieces) < 8500
    assert openings(outfit.layers[0].cloth.faces) == 3, "trousers or a base layer: a waist and two legs"
    assert openings(outfit.layers[1].cloth.faces) == 4, "a top: a neck, a hem and two arms"
    assert {COVERINGS[index] for piece in outfit.pieces for index in piece.coverings} <= set(COVERINGS[4:])

    hidden = np.unique(body.faces[np.any([piece.hides for piece in outfit.pieces], axis=0)])
    parts = {PARTS[index] for index in PART_OF_JOINT[body.weights[hidden].argmax(axis=1)]}
    assert "torso" in parts and not parts & {"head", "hand", "foot"}


def test_the_wardrobe_runs_from_tight_to_loose():
    body, loose = build_body(CharacterSpec.named("c01")), {}
    for name in ("sportswear", "long_dress"):
        coverings = tailor(GarmentSpec.named(name), body).pieces[-1].coverings
        loose[name] = np.mean(coverings == COVERINGS.index("loose_cloth"))
    assert loose["sportswear"] == 0 and 0.6 < loose["long_dress"] < 1


@pytest.mark.parametrize("seed", range(4))
def test_random_designs_fit_random_people(seed):
    rng = np.random.default_rng(seed)
    check_meshes(tailor(random_garment(rng), build_body(random_character(rng))))


@pytest.mark.parametrize(("height", "build"), [(1.45, 0), (2.1, 1)])
def test_the_ends_of_every_range_can_be_cut(height, build):
    body = build_body(CharacterSpec(height=height, weight=build, muscle=build))
    top = {"length": 0.2, "ease": (0.06, 0.004)[build], "sleeve": (1, 0.01)[build], "collar": "hood"}
    design = {
        "top": top | {"open": "front", "details": ["buttons", "belt", "pockets", "pouch", "tie"]},
        "trousers": {"length": (1.15, 3)[build], "ease": 0.05, "hem_ease": (0.1, 0.003)[build]},
        "skirt": {"length": (2.9, 1)[build], "flare": (0.15, 0.95)[build], "tiers": 3},
    }
    check_meshes(tailor(GarmentSpec.model_validate(design), body))


def test_random_designs_are_valid_and_share_no_part_with_the_benchmark():
    def cuts(garment):
        parts = (garment.top, garment.trousers, garment.skirt, garment.coat)
        return {part.replace(fabric=None, trim=None) for part in parts if part}

    rng, known = np.random.default_rng(0), set().union(*(cuts(GarmentSpec.named(name)) for name in GARMENTS))
    garments = [random_garment(rng) for _ in range(200)]
    assert len({garment.label for garment in garments} - set(GARMENTS)) == 200
    for garment in garments:
        assert GarmentSpec.model_validate(garment.model_dump()) == garment and not cuts(garment) & known


def test_a_name_selects_or_varies_one_of_the_ten_and_a_variation_is_labelled_apart():
    assert GarmentSpec.model_validate({"name": "robe"}) == GarmentSpec.named("robe")
    varied = GarmentSpec.model_validate({"name": "robe", "top": {"length": 2}})
    assert varied.top == GarmentSpec.named("robe").top.replace(length=2)
    assert varied.label.startswith("robe-") and GarmentSpec.named("robe").label == "robe"
    assert GarmentSpec.model_validate({"name": "mine", "top": {"length": 2, "open": False}}).label == "mine"
    assert GarmentSpec.model_validate("clothes/suit.mhclo").label == "suit"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("long_dres", "long_dress"),
        ({"name": "hoody"}, "hoodie"),
        ({"trousers": {}}, "needs a `top`"),
        ({"top": {}}, "needs `trousers` or a `skirt`"),
        ({"top": {"length": 2}, "skirt": {}}, "at most 1"),
        ({"top": {}, "skirt": {}, "coat": {}}, "goes over trousers"),
        ({"top": {"length": 9}}, "top.length"),
        ({"top": {"length": 2, "colar": "hood"}}, "collar"),
        ({"file": "a.mhclo", "top": {}}, "either"),
    ],
)
def test_a_bad_design_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        validate(GarmentSpec, data, "manifest")
