"""The solver on scenes whose outcome is known."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import KDTree

from dynact4d.actors.cloth.constraints import bending_matrix, edge_lengths, unique_edges
from dynact4d.actors.cloth.layers import HEADROOM, lower_lid, pile_up, press_down
from dynact4d.actors.cloth.obstacle import THICKNESS, WORN, Surface, make_obstacle, surface_normals
from dynact4d.actors.cloth.solver import Cloth, Simulation, Sweep
from dynact4d.actors.cloth.substeps import FLOOR_GAP, GRAVITY
from dynact4d.actors.cloth.vector import cross, dot, load, padded, store, vector
from dynact4d.base.jit import kernel

SPACING = 0.02


def rectangle(columns, rows, height, pinned=None, density=0.2, rigidity=1e-5, folds=False):
    """Level cloth, centred on the z axis. `pinned` picks vertices by position."""
    x, y = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    vertices = np.column_stack([SPACING * x.ravel(), SPACING * y.ravel(), np.full(x.size, height)])
    corners = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)
    spring = 5000.0 * pinned(vertices) if pinned else np.zeros(x.size)
    return Cloth(vertices, faces, density, rigidity, np.zeros(x.size), spring, np.full(x.size, folds))


def play(cloth, seconds, fps=60, velocity=(0, 0, 0), **options):
    guide = padded(cloth.vertices)
    simulation = Simulation(cloth, guide, fps)
    simulation.velocities[:, :3] = velocity
    for _ in range(round(seconds * fps)):
        simulation.step(guide, **options)
    return simulation


def strain(cloth, positions):
    edges = unique_edges(cloth.faces)
    return edge_lengths(positions[:, :3], edges) / edge_lengths(cloth.vertices, edges) - 1


class Ball:
    def __init__(self, radius=0.12, count=450):
        z = np.linspace(-1, 1, 2 * count + 1)[1::2]
        turn, across = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - z * z)
        normals = np.column_stack([across * np.cos(turn), across * np.sin(turn), z])
        self.radius, self.points = radius, radius * normals
        self.obstacle = make_obstacle(self.points, normals, np.zeros(count, int), SPACING)

    def at(self, centre):
        points = padded(self.points + centre)
        return Surface(points, surface_normals(self.obstacle, points), np.zeros(len(points)))

    def sweep(self, cloth, before, after):
        return Sweep(self.obstacle, before, after, np.full((1, len(cloth.vertices)), WORN, np.int8))


def test_vectors_agree_with_numpy():
    @kernel(cache=False)
    def combine(rows):
        a, b = load(rows, 0), load(rows, 1)
        store(rows, 2, cross(a, b) * dot(a, b) - 2 * a + vector(1.0, 2.0, 3.0))

    rows = padded(np.random.default_rng(0).normal(size=(3, 3)))
    a, b = rows[:2, :3]
    combine(rows)
    np.testing.assert_allclose(rows[2], [*(np.cross(a, b) * (a @ b) - 2 * a + [1, 2, 3]), 0])


def test_flat_cloth_has_no_bending_force_however_it_is_turned():
    cloth = rectangle(6, 5, 0)
    vertices = cloth.vertices + np.random.default_rng(0).uniform(-0.004, 0.004, (30, 3)) * [1, 1, 0]
    starts, columns, values = bending_matrix(vertices, cloth.faces, np.inf)

    def force(positions):
        return np.abs(np.add.reduceat(values[:, None] * positions[columns], starts[:-1].astype(int))).max()

    assert force(vertices[:, [2, 0, 1]] + 3) < 1e-7 < 1 < force(vertices + 5 * vertices[:, [2, 2, 0]] ** 2)


@pytest.mark.parametrize("fps", [10, 25, 60, 240])
def test_heavy_cloth_falls_as_a_stone_at_any_frame_rate(fps):
    fallen = 2 - play(rectangle(5, 5, 2, density=100), 0.2, fps).positions[:, 2]
    np.testing.assert_allclose(fallen, 0.5 * GRAVITY * 0.2**2, rtol=0.08)


def test_light_cloth_floats_down():
    speeds = [
        -play(rectangle(5, 5, 20, density=density), 1).velocities[:, 2].mean() for density in (0.1, 0.4)
    ]
    assert 0.8 < speeds[0] < 1.3 < 1.8 < speeds[1] < 2.6


def test_a_metre_of_hanging_cloth_keeps_its_length_and_its_pins():
    cloth = rectangle(6, 51, 2, pinned=lambda points: points[:, 1] < -0.49)
    positions = play(cloth, 5, calm=3).positions
    assert np.abs(strain(cloth, positions)).max() < 0.04
    np.testing.assert_allclose(positions[-6:, 2], 1, atol=0.03)
    np.testing.assert_allclose(positions[:6, :3], cloth.vertices[:6], atol=5e-4)


def test_stiffer_cloth_droops_less_over_an_edge():
    strips = [rectangle(5, 9, 1, lambda points: points[:, 1] < 0.001, rigidity=r) for r in (4e-6, 4e-5, 4e-4)]
    reach = [play(strip, 2, calm=5).positions[-5:, 1].mean() for strip in strips]
    assert reach[0] + 0.005 < reach[1] < reach[2] - 0.01


def test_the_floor_stops_sliding_cloth_where_friction_says():
    positions = play(rectangle(5, 5, FLOOR_GAP), 1, velocity=(1, 0, 0)).positions
    np.testing.assert_allclose(positions[:, 2], FLOOR_GAP, atol=1e-4)
    assert positions[:, 0].mean() == pytest.approx(1 / (2 * 0.5 * GRAVITY), rel=0.2)


def test_cloth_drapes_over_a_ball_sleeps_there_and_wakes_when_it_moves():
    ball, cloth, centre = Ball(), rectangle(21, 21, 1.14), np.array([0, 0, 1.0])
    still = ball.at(centre)
    simulation = play(cloth, 4, sweep=ball.sweep(cloth, still, still), calm=2)
    gaps = np.linalg.norm(simulation.positions[:, :3] - centre, axis=1) - ball.radius
    assert THICKNESS - 0.002 < gaps.min() <= gaps[220] < THICKNESS + 0.004
    assert simulation.positions[:, 2].min() < 1 and simulation.asleep

    top = simulation.positions[220, 2]
    simulation.step(
        padded(cloth.vertices), ball.sweep(cloth, still, ball.at(centre + np.array([0, 0, 0.01])))
    )
    assert simulation.positions[220, 2] - top > 0.009 and not simulation.asleep


def test_a_ball_at_the_speed_of_a_kick_does_not_pass_through():
    ball, cloth = Ball(), rectangle(21, 21, 1.0)
    simulation, path = play(cloth, 0), [np.array([0, 0, 0.7 + 6 * frame / 60]) for frame in range(9)]
    for before, after in pairwise(path):
        simulation.step(padded(cloth.vertices), ball.sweep(cloth, ball.at(before), ball.at(after)))
    assert simulation.positions[220, 2] > path[-1][2] + ball.radius - 0.005


def test_cloth_lies_on_the_cloth_beneath_it():
    ball, cloth, centre = Ball(), rectangle(9, 9, 1.17), np.array([0, 0, 1.0])
    surface, beneath = ball.at(centre), padded(1.2 * ball.points + centre)
    surface = pile_up(ball.obstacle, surface, beneath, np.arange(len(beneath)))
    top = play(cloth, 1, sweep=ball.sweep(cloth, surface, surface), calm=2).positions[40, 2]
    assert 0.004 < top - 1 - 1.2 * ball.radius < 0.012


def test_taut_cloth_presses_down_what_is_under_it_and_nothing_else():
    ball = Ball()
    surface, spots, upper = ball.at(np.zeros(3)), np.arange(len(ball.points)), ball.points[:, 2] > 0
    inner, outer = padded(1.2 * ball.points), padded(1.08 * ball.points[upper])
    lid = np.full(len(spots), HEADROOM)
    lower_lid(ball.obstacle, surface, outer, spots[upper], lid)
    press_down(ball.obstacle, surface, inner, spots, lid, np.zeros((0, 2), np.uint32), np.zeros(0))
    scale = np.linalg.norm(inner, axis=1) / ball.radius
    assert 1 < scale[upper].min() <= scale[upper].max() < 1.065
    np.testing.assert_allclose(scale[ball.points[:, 2] < -0.04], 1.2)


@pytest.mark.parametrize("folds", [False, True])
def test_self_collision_keeps_the_halves_of_a_hanging_fold_apart(folds):
    cloth = rectangle(7, 31, 1, lambda points: np.abs(points[:, 1]) < 0.001, rigidity=1e-7, folds=folds)
    positions = play(cloth, 4, calm=4).positions[:, :3]
    gap = KDTree(positions[:70]).query(positions[-70:])[0].min()
    assert (gap > 0.7 * SPACING) == folds
