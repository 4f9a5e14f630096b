"""Each convention, in closed form. Most of these are faults that users of other generators have reported."""

import numpy as np
import pytest
from scenes import QUAD_FACES, camera_path, one_sequence, quad
from scipy.spatial.transform import Rotation

import dynact4d
from dynact4d.geometry.camera import look_at, pixel_centres
from dynact4d.geometry.mesh import COVERINGS, Mesh

PATCH = quad(-0.5, -0.25, 0.25, 0.5, 2)
WALL = quad(-50, -50, 50, 50, 2)


def everywhere(values, expected, atol=2e-6):
    assert values.size
    np.testing.assert_allclose(values, np.broadcast_to(expected, values.shape), rtol=0, atol=atol)


def test_flow_is_right_then_down_and_backward_flow_has_the_opposite_sign(tmp_path):
    step = np.array([3, 1, 0]) / 16
    seq = one_sequence(tmp_path, [PATCH, PATCH + step])
    everywhere(seq.optical_flow(0)[seq.mask(0)], (3, 1))
    everywhere(seq.optical_flow(1, stride=-1)[seq.mask(1)], (-3, -1))
    everywhere(seq.flow(0)[seq.mask(0)], step, 0)
    everywhere(seq.flow(1, stride=-1)[seq.mask(1)], -step, 0)
    np.testing.assert_array_equal(seq.mask(1), np.roll(seq.mask(0), (1, 3), (0, 1)))


def test_flow_leaves_out_the_cameras_motion_and_camera_to_camera_includes_it(tmp_path):
    moved = np.eye(4)
    moved[0, 3] = -0.1
    backdrop = Mesh(quad(-9, -9, 9, 9, 4), QUAD_FACES)
    seq = one_sequence(tmp_path, [PATCH] * 2, camera=camera_path(poses=[np.eye(4), moved]), scenery=backdrop)
    everywhere(seq.flow(0), 0, 0)
    everywhere(seq.flow(0, frame="camera_to_camera"), (-0.1, 0, 0))
    everywhere(seq.optical_flow(0)[seq.mask(0)], (-1.6, 0))
    everywhere(seq.optical_flow(0)[~seq.mask(0)], (-0.8, 0))


def test_only_the_limb_that_moves_has_flow(tmp_path):
    limb, step = quad(0.5, -0.5, 0.75, 0.5, 2), np.array([0.01, -0.02, 0.03])
    frames = [np.vstack([PATCH, limb + k * step]) for k in range(4)]
    seq = one_sequence(tmp_path, frames, np.vstack([QUAD_FACES, QUAD_FACES + 4]))
    on_limb = seq.gbuffer(0).triangle_id >= 2
    everywhere(seq.flow(0, stride=3)[on_limb], 3 * step)
    everywhere(seq.flow(0, stride=3)[~on_limb], 0, 0)


@pytest.mark.parametrize("motion", np.eye(6), ids=["x", "y", "z", "pitch", "yaw", "roll"])
def test_each_camera_motion_alone(tmp_path, motion):
    rotation, shift = Rotation.from_rotvec(0.04 * motion[3:]).as_matrix(), 0.1 * motion[:3]
    pose = np.block([[rotation, shift[:, None]], [0, 0, 0, 1]])
    path = camera_path(40, 22, (30, 36, 20, 11), [np.eye(4), pose])
    seq = one_sequence(tmp_path, [PATCH] * 2, camera=path, scenery=Mesh(WALL + (0, 0, 1), QUAD_FACES))
    y, x = np.mgrid[:22, :40] + 0.5
    before = np.dstack([(x - 20) / 30, (y - 11) / 36, 1 + 0 * x]) * np.where(seq.mask(0), 2, 3)[..., None]
    after = before @ rotation.T + shift
    landing = after[..., :2] / after[..., 2:] * (30, 36) + (20, 11)
    everywhere(seq.optical_flow(0), landing - np.dstack([x, y]), 1e-5)
    everywhere(seq.flow(0, frame="camera_to_camera"), after - before)
    assert not seq.visible(0)[((landing < 0) | (landing > (40, 22))).any(-1)].any()
    assert seq.visible(0)[seq.mask(0)].all() and seq.visible(0)[4:6, 4:8].all()


@pytest.mark.parametrize("size", [4, 8])
def test_pixel_centres_are_symmetric_about_the_axis(tmp_path, size):
    seq = one_sequence(tmp_path, [WALL], camera=camera_path(size, size, (size, size, size / 2, size / 2)))
    points = seq.pixels(0).points().reshape(size, size, 3)
    everywhere(points[..., :2], -points[::-1, ::-1, :2], 1e-5)
    everywhere(points[0, 0], (1 / size - 1, 1 / size - 1, 2), 1e-5)


def test_every_point_projects_to_its_own_pixel_with_unequal_focal_lengths_off_centre(tmp_path):
    tilted = PATCH * (1, 1, 0) + np.array([1.5, 2, 3.5, 3])[:, None] * (0, 0, 1)
    seq = one_sequence(tmp_path, [tilted], camera=camera_path(64, 40, (70, 45, 41.3, 12.9)))
    pixels = seq.pixels(0)
    x, y, z = pixels.points().T
    everywhere(
        np.stack([70 * x / z + 41.3, 45 * y / z + 12.9], 1), pixel_centres(pixels.rows, pixels.columns), 1e-4
    )


def test_depth_is_z_and_not_ray_length(tmp_path):
    seq = one_sequence(tmp_path, [WALL], camera=camera_path(200, 2, (100, 100, 100, 1)))
    everywhere(seq.depth(0), 2, 0)
    assert np.linalg.norm(seq.pixels(0).points(), axis=1).max() == pytest.approx(2.82, abs=0.01)


def test_where_nothing_is_hit_depth_is_nan_and_not_far(tmp_path):
    seq = one_sequence(tmp_path, [quad(-9, -9, 0, 9, 2)] * 2)
    assert np.isnan(seq.depth(0)[:, 16:]).all() and (seq.depth(0)[:, :16] == 2).all()
    assert (seq.gbuffer(0).triangle_id[:, 16:] == -1).all() and not seq.visible(0)[:, 16:].any()


@pytest.mark.parametrize("depth", [0.1, 100.0])
@pytest.mark.parametrize("step", [0.0, 1e-5])
def test_near_far_and_tiny_values_survive_storage(tmp_path, depth, step):
    patch = PATCH * depth / 2
    seq = one_sequence(tmp_path, [patch, patch + (step, 0, 0)])
    everywhere(seq.depth(0)[seq.mask(0)], depth, 1e-6)
    everywhere(seq.flow(0)[seq.mask(0)], (step, 0, 0), step / 10)


@pytest.mark.parametrize(("value", "message"), [(3e3, "the limit is 2000 m"), (np.nan, "not finite")])
def test_a_position_that_cannot_be_stored_is_an_error(tmp_path, value, message):
    with pytest.raises(dynact4d.InputError, match=f"frame 1: .*{message}"):
        one_sequence(tmp_path, [PATCH, PATCH + value])


def test_joints_land_on_the_body_for_a_camera_that_is_turned_and_moved(tmp_path):
    body = np.array([[4.6, 3, 0], [5.4, 3, 0], [5.4, 3, 1.8], [4.6, 3, 1.8]])
    joints = np.random.default_rng(0).uniform([4.7, 3, 0.1], [5.3, 3, 1.7], (1, 24, 3))
    path = camera_path(160, 120, (150, 150, 80, 60), look_at([3, 0.5, 2], [5, 3, 1], roll=0.3))
    seq = one_sequence(tmp_path, [body], camera=path, joints=joints)
    x, y, z = seq.joints(0).T
    everywhere(seq.depth(0)[(150 * y / z + 60).astype(int), (150 * x / z + 80).astype(int)], z, 0.02)
    everywhere(seq.camera(0).position, (3, 0.5, 2))


def test_flow_is_defined_where_a_point_becomes_hidden(tmp_path):
    pillar = Mesh(quad(0.125, -9, 9, 9, 1), QUAD_FACES)
    seq = one_sequence(tmp_path, [PATCH, PATCH + (0.25, 0, 0)], scenery=pillar)
    mask = seq.mask(0)
    everywhere(seq.flow(0)[mask], (0.25, 0, 0), 0)
    np.testing.assert_array_equal(seq.visible(0)[mask], np.nonzero(mask)[1] < 16)
    assert not seq.mask(1)[:, 20:].any() and (seq.depth(1)[:, 20:] == 1).all()


def test_normals_face_the_camera_whichever_way_a_face_is_wound(tmp_path):
    for name, faces in {
        "a": QUAD_FACES,
        "b": QUAD_FACES[:, ::-1],
        "both": [*QUAD_FACES, *QUAD_FACES[:, ::-1]],
    }.items():
        seq = one_sequence(tmp_path / name, [PATCH], faces)
        everywhere(seq.normals(0)[seq.mask(0)], (0, 0, -1))


def test_labels_are_those_of_each_pixels_triangle(toy_dataset):
    seq = dynact4d.load(toy_dataset)["spin/moving"]
    ids = seq.gbuffer(7).triangle_id
    np.testing.assert_array_equal(seq.parts(7), np.where(ids >= 0, ids % 8 + 1, 0))
    assert {COVERINGS[k] for k in np.unique(seq.coverings(7)[ids // 4 == 1])} == {"tight_cloth"}


def test_tracks_follow_the_subject_keep_scenery_still_and_give_nan_for_nothing(toy_dataset):
    seq = dynact4d.load(toy_dataset)["slide/moving"]
    tracks = seq.tracks([[32, 50], [62, 3], [0, 0]], frame=4)
    everywhere(np.diff(tracks.world[:, 0], axis=0), (0.02, 0.01, 0.005))
    everywhere(tracks.world[:, 1], tracks.world[0, 1] * (1, 1, 0))
    everywhere(tracks.image[4, :2], [[50.5, 32.5], [3.5, 62.5]], 1e-4)
    everywhere(tracks.camera[9, 0] - tracks.camera[4, 0], seq.flow(4, 5, frame="camera_to_camera")[32, 50])
    assert np.isnan(tracks.world[:, 2]).all() and tracks.visible[4].tolist() == [True, True, False]


@pytest.mark.parametrize(("i", "stride"), [(19, 1), (0, -1), (-1, 1), (20, -1), (10, 10)])
def test_flow_past_either_end_is_an_index_error(toy_dataset, i, stride):
    with pytest.raises(IndexError):
        dynact4d.load(toy_dataset)["slide/fixed"].flow(i, stride=stride)
