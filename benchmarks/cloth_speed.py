"""Our cloth solver against Newton's VBD solver on the CPU, on the mesh of `long_dress`.

    pip install newton
    python benchmarks/cloth_speed.py

Ours plays a pirouette, with the body, the floor, self-collision and the base layer as well. Newton only lets
the dress hang from its neckline above the floor, with no body. Its first row has the substeps, iterations and
self-contact of its own hanging-cloth example, and the others do less. Times are processor time, after a first
frame that compiles.
"""

import time

import newton
import numpy as np
import warp as wp

from dynact4d.actors.actor import Actor, build_actor
from dynact4d.actors.cloth.solver import Cloth
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec

FPS = 60


def time_ours(actor: Actor, frames: int = 180) -> float:
    """Seconds a frame, skinning included."""
    motion = perform(ActionSpec(name="dance_ballet"), actor.rig, frames=frames + 1, fps=FPS, seed=0)
    stream = actor.animate(motion)
    next(stream)
    started = time.process_time()
    for _ in stream:
        pass
    return (time.process_time() - started) / frames


def time_newton(cloth: Cloth, substeps: int, iterations: int, self_contact: bool, frames: int = 5) -> float:
    """Seconds a frame."""
    builder = newton.ModelBuilder()
    builder.add_ground_plane()
    builder.add_cloth_mesh(
        pos=wp.vec3(),
        rot=wp.quat_identity(),
        scale=1.0,
        vel=wp.vec3(),
        vertices=[wp.vec3(*vertex) for vertex in cloth.vertices],
        indices=cloth.faces.ravel().tolist(),
        density=cloth.density,
        tri_ke=1e3,
        tri_ka=1e3,
        tri_kd=1e-3,
        edge_ke=1e-3,
        particle_radius=0.005,
    )
    for pinned in np.flatnonzero(cloth.slack == 0):
        builder.particle_mass[pinned] = 0.0
    builder.color(include_bending=True)
    model = builder.finalize(device="cpu")
    solver = newton.solvers.SolverVBD(
        model,
        iterations=iterations,
        particle_enable_self_contact=self_contact,
        particle_self_contact_margin=0.002,
        particle_self_contact_gap=0.001,
    )
    pipeline = newton.CollisionPipeline(model)
    state, following, control, contacts = model.state(), model.state(), model.control(), pipeline.contacts()
    for step in range((frames + 1) * substeps):
        if step == substeps:
            started = time.process_time()
        state.clear_forces()
        pipeline.collide(state, contacts)
        solver.step(state, following, control, contacts, 1 / (FPS * substeps))
        state, following = following, state
    seconds = (time.process_time() - started) / frames
    positions = state.particle_q.numpy()
    assert np.isfinite(positions).all() and np.abs(positions - cloth.vertices).max() > 0.01, "the dress falls"
    return seconds


def main() -> None:
    wp.set_device("cpu")
    actor = build_actor(CharacterSpec.named("c01"), GarmentSpec.named("long_dress"))
    base, dress = (layer.cloth for layer in actor.outfit.layers)
    ours = time_ours(actor)
    rows = {f"DynAct4D, with {len(base.vertices)} more vertices of base layer": ours}
    for substeps, iterations, self_contact in ((10, 10, True), (10, 10, False), (5, 5, False)):
        name = f"Newton {newton.__version__} VBD, {substeps} substeps of {iterations} iterations"
        rows[name + self_contact * ", self-contact"] = time_newton(dress, substeps, iterations, self_contact)
    print(f"\n| Solver, on {len(dress.vertices)} vertices | ms a frame | Times ours |\n|---|---|---|")
    for name, seconds in rows.items():
        print(f"| {name} | {1000 * seconds:.1f} | {seconds / ours:.0f} |")


if __name__ == "__main__":
    main()
