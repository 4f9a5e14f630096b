"""How far the hem of `long_dress` flares in a pirouette, and departs from plain skinning, on each character.

    python benchmarks/cloth_flare.py [CLIP]

Without a clip file, the action is the built-in `dance_ballet`.
"""

import sys

import numpy as np

from dynact4d.actors.actor import build_actor
from dynact4d.actors.spec import CHARACTERS, CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec


def flare(character: str, action: ActionSpec, frames: int) -> tuple[float, float, float]:
    """The hem's mean radius in the first frame and at its widest, and its mean distance then from skinning.

    Plain skinning starts from the settled dress, so that only its motion counts. All are in metres.
    """
    actor = build_actor(CharacterSpec.named(character), GarmentSpec.named("long_dress"))
    motion, dress = perform(action, actor.rig, frames=frames, fps=60, seed=0), actor.outfit.pieces[-1]
    hem = dress.vertices[:, 2] < dress.vertices[:, 2].min() + 0.03
    points = np.array([vertices[-len(hem) :][hem] for vertices, _ in actor.animate(motion)])
    radii = np.linalg.norm(points[..., :2] - points[..., :2].mean(axis=1, keepdims=True), axis=2).mean(axis=1)

    widest, weights = int(radii.argmax()), dress.weights[hem]
    rotations, joints = motion.rotations[[0, widest]], motion.joints[[0, widest]]
    turns = np.einsum("vj,tjab->tvab", weights, rotations)
    shifts = weights @ (joints - np.einsum("tjab,jb->tja", rotations, actor.rig.joints))
    skinned = (turns[1] @ np.linalg.solve(turns[0], (points[0] - shifts[0])[..., None]))[..., 0] + shifts[1]
    departure = np.linalg.norm(points[widest] - skinned, axis=1).mean()
    return radii[0], radii[widest], departure


def main(clip: str | None = None) -> None:
    action = ActionSpec.model_validate({"file": clip} if clip else "dance_ballet")
    print("| Character | Hem's radius at rest, cm | At its widest | From skinning then |\n|---|---|---|---|")
    for character in CHARACTERS:
        figures = flare(character, action, frames=540 if clip else 150)
        print(f"| {character} | " + " | ".join(f"{100 * figure:.0f}" for figure in figures) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
