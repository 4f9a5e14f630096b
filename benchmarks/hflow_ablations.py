"""`paper` against `plus`, and `plus` without each term of the paper's Table 4, at one equal small budget.

    python benchmarks/hflow_ablations.py DATASET TEACHER OUT

Every row has the same backbone, trunk, input size, optimiser, clips and steps, and is scored on `val-*/cam0`
with the subject's box given, since so short a run cannot yet find the person. The `paper` row keeps its DPT
heads, whole frames and losses. Finished runs in OUT are reused.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from dynact4d.pipeline.evaluate import evaluate
from dynact4d.pipeline.jobs import Execution
from hflow.config import Recipe
from hflow.data.footage import find_footage
from hflow.data.teachers import Teachers
from hflow.method import HFlowMethod
from hflow.recipes import ABLATIONS, PAPER, PLUS, changed, without
from hflow.train.loop import Training, train
from hflow.train.processes import Process

COLUMNS = {"nepe": 3, "one_minus_cos": 3, "mpjpe_mm": 0, "pa_mpjpe_mm": 0, "mae_mm": 0, "silog": 2}


def recipes(steps: int) -> dict[str, Recipe]:
    budget = {"train.steps": steps, "train.warmup": steps // 10, "train.clips": 2, "train.frames": 8}
    plus = changed(PLUS, budget | {"train.wide_share": 0, "train.clutter_share": 0})
    paper = changed(replace(plus, loss=PAPER.loss), {"model.heads": "dpt", "model.fusion_width": 32})
    rows = {"plus": plus, "plus, another seed": changed(plus, {"train.seed": 1}), "paper": paper}
    return rows | {f"plus without {term}": without(plus, [term]) for term in ABLATIONS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("dataset", "teacher", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--cache", type=Path, help="decoded examples of an earlier run, to reuse")
    arguments = parser.parse_args()
    footage, teachers = find_footage(arguments.dataset, "train-*/cam0"), Teachers([arguments.teacher])
    print(f"| Recipe | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for name, recipe in recipes(arguments.steps).items():
        run, cache = arguments.out / name, arguments.cache or arguments.out / "cache"
        train(Training(recipe, footage, teachers, run, cache=cache), Process(torch.device("cpu")))
        method = HFlowMethod(str(run), box=True)
        result = evaluate(
            arguments.dataset, method=method, protocol="lite", only="val-*/cam0", execution=Execution(1)
        )
        cells = (f"{result.figures[column].value:.{digits}f}" for column, digits in COLUMNS.items())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
