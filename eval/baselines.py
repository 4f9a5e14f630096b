"""Score the baselines under `lite` at strides 1 and 4, and rebuild the leaderboard from eval/results.

dynact4d render --manifest small --out small
python eval/baselines.py small [METHOD ...]

With no arguments it only rebuilds the leaderboard.
"""

import argparse
import itertools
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", nargs="?")
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--stride", type=int, help="only this stride")
    parser.add_argument("--only", help="only these sequences; such results rank apart")
    arguments = parser.parse_args()
    strides = [arguments.stride] if arguments.stride else [1, 4]
    for stride, method in itertools.product(strides, arguments.methods if arguments.dataset else ()):
        result = evaluate(
            arguments.dataset, method=method, protocol="lite", stride=stride, only=arguments.only
        )
        result.save(FOLDER / "results" / f"{method}-stride{stride}{'' if result.complete else '-part'}.json")
    page = leaderboard(load_results([FOLDER / "results"]))
    for name in ("leaderboard.html", "leaderboard.md"):
        page.save(FOLDER / name)


if __name__ == "__main__":
    main()
