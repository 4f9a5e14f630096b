import numpy as np
import pytest

from dynact4d.actors.actor import build_actor
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.geometry.mesh import COVERINGS, PARTS
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec


@pytest.fixture(scope="module")
def actor():
    return build_actor(CharacterSpec.named("c01"), GarmentSpec.named("long_dress"))


@pytest.fixture(scope="module")
def walk(actor):
    return perform(ActionSpec.model_validate("walk"), actor.rig, frames=40, fps=30, seed=0)


@pytest.fixture(scope="module")
def frames(actor, walk):
    return list(actor.animate(walk))


def test_every_drawn_face_has_labels_and_a_look(actor, frames):
    topology, vertices = actor.topology, frames[0][0]
    assert 19_000 < len(vertices) < 28_000
    assert topology.faces.max() < len(vertices)
    assert len(topology.faces) == len(topology.parts) == len(actor.look.uv) == len(actor.look.material)
    assert set(topology.parts) == set(range(1, len(PARTS)))
    assert set(topology.coverings) == set(range(1, len(COVERINGS)))
    assert (topology.parts[topology.coverings == COVERINGS.index("hair")] == PARTS.index("head")).all()
    assert np.array_equal(topology.body_faces, actor.body.faces)


def test_the_surface_follows_the_joints_on_the_floor(actor, walk, frames):
    assert np.array_equal([joints for _, joints in frames], walk.joints)
    shoes = np.unique(actor.topology.faces[actor.topology.coverings == COVERINGS.index("shoes")])
    for vertices, joints in frames:
        assert np.linalg.norm(vertices[:, None] - joints, axis=2).min(axis=0).max() < 0.13
        assert -0.005 < vertices[shoes, 2].min() < 0.02


def test_animating_again_gives_the_same_frames(actor, walk, frames):
    for (first, _), (second, _) in zip(frames[:5], actor.animate(walk)):
        assert np.array_equal(first, second)
