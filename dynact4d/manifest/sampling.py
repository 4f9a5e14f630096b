"""Drawing takes so that every character, garment, action and environment, and every pair, occurs evenly."""

import re
from collections import Counter
from random import Random

import numpy as np

from dynact4d.actors.spec import random_character
from dynact4d.actors.wardrobe.spec import random_garment
from dynact4d.base.names import checked_id
from dynact4d.manifest.schema import ListedTake, Sample
from dynact4d.motion.spec import ActionSpec

_TEMPO_SPREAD = 0.1
_START_STEP_S = 2.3
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def draw_takes(sample: Sample) -> list[ListedTake]:
    """The takes of a `sample` block. Asking for more leaves the earlier ones as they are."""
    categories: dict[str, list[ActionSpec]] = {}
    for action in sample.actions:
        categories.setdefault(action.label, []).append(action)
    groups = list(categories.values())
    sizes = [
        len(sample.characters or [0]),
        len(sample.garments or [0]),
        len(groups),
        len(sample.environments),
    ]
    uses: Counter[int] = Counter()
    takes = []
    for number, (c, g, a, e) in enumerate(balanced_choices(sizes, sample.takes, Random(sample.seed))):
        seed = int(Random(f"{sample.seed}/{sample.prefix}/{number}").random() * 2**31)
        rng = np.random.default_rng(seed)
        character = sample.characters[c] if sample.characters else random_character(rng)
        garment = sample.garments[g] if sample.garments else random_garment(rng)
        repeat, clip = divmod(uses[a], len(groups[a]))
        uses[a] += 1
        action, environment = _varied(groups[a][clip], repeat, sample.mirror), sample.environments[e]
        labels = [character.label] * bool(sample.characters) + [garment.label] * bool(sample.garments)
        words = "-".join(re.sub(r"\W+", "_", label)[:18] for label in [*labels, action.label])
        takes.append(
            ListedTake(
                id=checked_id(f"{sample.prefix}{number:03d}-{words}"),
                character=character,
                garment=garment,
                action=action,
                environment=environment.replace(seed=seed) if environment.name == "random" else environment,
                seconds=sample.seconds,
                cameras=sample.cameras,
                seed=seed,
                resolution=sample.resolution,
                fps=sample.fps,
            )
        )
    return takes


def balanced_choices(sizes: list[int], count: int, random: Random) -> list[tuple[int, ...]]:
    """`count` tuples of one index for each factor.

    They come in rounds that each hold every index of every factor. Within a round, a factor's indices are
    dealt so as to repeat the fewest pairs. Only `Random.random` is used, whose stream Python keeps.
    """
    from scipy.optimize import linear_sum_assignment

    length = max(sizes)
    met = {(i, j): np.zeros((sizes[i], sizes[j])) for j in range(len(sizes)) for i in range(j)}
    choices: list[tuple[int, ...]] = []
    for first in range(0, count, length):
        columns = [np.arange(first, first + length) % size for size in sizes]
        for j in range(1, len(sizes)):
            repeats = sum(met[i, j][np.ix_(columns[i], columns[j])] ** 2 for i in range(j))
            ties = np.array([[random.random() for _ in range(sizes[j])] for _ in range(length)])[
                :, columns[j]
            ]
            order = linear_sum_assignment(repeats + ties / length)[1]
            columns[j] = columns[j][order]
            for i in range(j):
                np.add.at(met[i, j], (columns[i], columns[j]), 1)
        choices += zip(*(column.tolist() for column in columns))
    return choices[:count]


def _varied(action: ActionSpec, repeat: int, mirror: bool) -> ActionSpec:
    """A clip's first take plays it as listed. Later ones differ in start and tempo, and alternate sides."""
    tempo = 1 + _TEMPO_SPREAD * (2 * ((0.5 + repeat * _GOLDEN_RATIO) % 1) - 1)
    return action.replace(
        start=round(action.start + repeat * _START_STEP_S, 3),
        mirror=action.mirror != (mirror and repeat % 2 == 1),
        tempo=round(action.tempo * tempo, 4),
    )
