"""Score the baselines under `lite` at strides 1 and 4, and rebuild the leaderboard from eval/results.

dynact4d render --manifest small --out small
python eval/baselines.py small [METHOD ...]

With no arguments it only rebuilds the leaderboard.
"""

import sys
from pathlib import Path

from dynact4d.pipeline.evaluate import evaluate
from dynact4d.scoring.leaderboard import leaderboard
from dynact4d.scoring.result import load_results

FOLDER = Path(__file__).parent
METHODS = [
    "zero",
    "dis+box",
    "dis+zoedepth",
    "dis+zoedepth-constant",
    "hflow",
    "oracle-body",
    "oracle-2d",
    "oracle-rigid",
]


def main(dataset: str | None = None, *methods: str) -> None:
    for stride in (1, 4) if dataset else ():
        for method in methods or METHODS:
            result = evaluate(dataset, method=method, protocol="lite", stride=stride)
            result.save(FOLDER / "results" / f"{method}-stride{stride}.json")
    page = leaderboard(load_results([FOLDER / "results"]))
    for name in ("leaderboard.html", "leaderboard.md"):
        page.save(FOLDER / name)


if __name__ == "__main__":
    main(*sys.argv[1:])
