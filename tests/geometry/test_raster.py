import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import QUAD_FACES, camera_path, quad
from scipy.spatial import Delaunay

from dynact4d.geometry.camera import look_at, pixel_centres
from dynact4d.geometry.mesh import Mesh, vertex_normals
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import rasterise, trace
from dynact4d.geometry.rays import NEAR_M
from dynact4d.geometry.visibility import visible

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def random_camera(rng):
    intrinsics = (*rng.uniform(20, 90, 2), rng.uniform(15, 45), rng.uniform(10, 30))
    pose = look_at(rng.normal(0, 1.5, 3), rng.normal(0, 0.3, 3), rng.uniform(-3, 3))
    return camera_path(61, 37, intrinsics, pose).at(0)


def soup(rng, count):
    """Triangles of every size, in front of the camera, behind it and through it."""
    corners = rng.normal(0, 1, (count, 1, 3)) + rng.normal(0, 1, (count, 3, 3)) * rng.lognormal(
        -1, 1, (count, 1, 1)
    )
    return Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


def cast(camera, mesh, rays):
    """Depth (N, F), infinite on a miss, and barycentrics (N, F, 3), by solving each pair's linear system."""
    corners = camera.to_camera(mesh.vertices)[mesh.faces]
    weights = np.einsum("fkc,nc->nfk", np.linalg.inv(corners.swapaxes(1, 2)), rays)
    depth = 1 / weights.sum(-1)
    weights *= depth[..., None]
    return np.where((weights >= 0).all(-1) & (depth >= NEAR_M), depth, np.inf), weights


def pixel_rays(camera):
    centres = pixel_centres(*np.indices(camera.box.shape)).reshape(-1, 2)
    return camera.unproject(centres, np.ones(len(centres)))


@given(seeds)
def test_ids_depth_and_barycentrics_match_a_ray_caster(rng):
    camera, mesh = random_camera(rng), soup(rng, 40)
    depth, weights = cast(camera, mesh, pixel_rays(camera))
    hit = np.isfinite(depth.min(1))
    hits = rasterise(camera, mesh)
    expected = np.where(hit, depth.argmin(1), -1).reshape(camera.box.shape)
    np.testing.assert_array_equal(hits.dense(hits.triangle, -1), expected)
    np.testing.assert_allclose(hits.barycentric, weights[hit, hits.triangle], atol=1e-6)
    ids, z = trace(camera, mesh)
    np.testing.assert_array_equal(ids, expected)
    np.testing.assert_allclose(z.ravel(), np.where(hit, depth.min(1), np.nan), rtol=1e-6)


@given(seeds)
def test_scenery_hides_exactly_the_pixels_where_it_is_nearer(rng):
    camera, mesh, scenery = random_camera(rng), soup(rng, 30), soup(rng, 10)
    ours, theirs = (cast(camera, each, pixel_rays(camera))[0].min(1) for each in (mesh, scenery))
    hits = rasterise(camera, mesh, scenery)
    np.testing.assert_array_equal(hits.dense(hits.triangle, -1).ravel() >= 0, ours < theirs)


@given(seeds, st.sampled_from([6, 400]))
def test_no_pixel_falls_between_triangles_whose_corners_lie_on_pixel_centres(rng, count):
    camera = random_camera(rng)
    inner = rng.integers(0, (61, 37), (count, 2)) + 0.5
    xy = np.unique(np.vstack([inner, [[-9.5, -9.5], [70.5, -9.5], [70.5, 50.5], [-9.5, 50.5]]]), axis=0)
    faces = rng.permuted(Delaunay(xy).simplices, axis=1)
    vertices = camera.to_world(camera.unproject(xy, rng.uniform(0.5, 9, len(xy))))
    assert len(rasterise(camera, Mesh(vertices, faces))) == 61 * 37


@given(seeds)
def test_visibility_matches_a_ray_caster_for_points_on_the_surface(rng):
    camera, mesh = random_camera(rng), soup(rng, 40)
    owner = rng.integers(40, size=300)
    points = np.einsum("nk,nkc->nc", rng.dirichlet([1, 1, 1], 300), mesh.vertices[mesh.faces[owner]])
    local = camera.to_camera(points)
    depth = cast(camera, mesh, local / local[:, 2:])[0]
    depth[np.arange(300), owner] = np.inf
    xy = camera.project(local)
    in_image = ((xy >= 0) & (xy < (61, 37))).all(1) & (local[:, 2] >= NEAR_M)
    clear_cut = np.abs(depth.min(1) - local[:, 2]) > 5e-3
    expected = in_image & (depth.min(1) > local[:, 2])
    np.testing.assert_array_equal(visible(camera, points, [mesh])[clear_cut], expected[clear_cut])


def test_a_floor_that_runs_behind_the_camera_is_clipped():
    floor = Mesh(np.array([[-900, 1, -50], [900, 1, -50], [900, 1, 900], [-900, 1, 900.0]]), QUAD_FACES)
    depth = trace(camera_path().at(0), floor)[1]
    assert np.isnan(depth[:12]).all()
    np.testing.assert_allclose(depth[12:], np.tile(32 / (np.arange(12)[:, None] + 0.5), 32), rtol=1e-6)


@pytest.mark.parametrize(
    "vertices",
    [quad(-1, -1, 1, 1, -2), quad(50, 0, 51, 1, 2), quad(0, 0, 0, 0, 2), quad(-1, -1, 1, 1, NEAR_M / 2)],
)
def test_a_mesh_that_cannot_be_seen_gives_empty_labels(vertices):
    hits = rasterise(camera_path().at(0), Mesh(vertices, QUAD_FACES))
    assert propagate(hits, QUAD_FACES, vertices).shape == (0, 3)
    assert (hits.dense(hits.triangle, -1) == -1).all()


def test_a_constant_is_propagated_exactly():
    rng = np.random.default_rng(0)
    mesh = soup(rng, 40)
    hits = rasterise(random_camera(rng), mesh)
    assert len(hits) and (propagate(hits, mesh.faces, np.full((120, 1), 0.1)) == np.float32(0.1)).all()


def test_vertex_normals_follow_the_winding():
    np.testing.assert_array_equal(vertex_normals(quad(0, 0, 2, 1, 5), QUAD_FACES), [[0, 0, 1]] * 4)
