"""Verifying a dataset: its files, its flow, and whether it matches the benchmark that it is named after."""

from dataclasses import dataclass
from functools import partial
from os import PathLike

from dynact4d.base.files import read_json, shipped
from dynact4d.dataset.reader import Dataset, matching
from dynact4d.dataset.statistics import differences
from dynact4d.dataset.verify import verify_take
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs


@dataclass(frozen=True)
class Verdict:
    """`compared` counts the takes that were checked against the statistics shipped with their manifest."""

    sequences: int
    compared: int
    problems: list[str]


def verify(
    root: str | PathLike[str], *, only: str | None = None, execution: Execution | None = None
) -> Verdict:
    """Check every sequence that the dataset should hold, or those that match `only`."""
    dataset, execution = Dataset(root), execution or Execution()
    cameras: dict[str, list[str]] = {}
    for take, _, camera in (name.partition("/") for name in matching(dataset.planned, only)):
        cameras.setdefault(take, []).append(camera)
    takes = execution.share(list(cameras))
    jobs = [
        Job(take, partial(verify_take, dataset.root, take, cameras[take]), len(cameras[take]))
        for take in takes
    ]
    problems = run_jobs(jobs, execution, title="verify")
    reference = _shipped_statistics(dataset)
    compared = [take for take in takes if take in reference and not problems[take]]
    for take in compared:
        found = (dataset.files.take_record(take) or {})["statistics"]
        problems[take] += [
            f"{take}: differs from the benchmark: {text}" for text in differences(found, reference[take])
        ]
    return Verdict(
        sum(len(cameras[take]) for take in takes),
        len(compared),
        [p for take in takes for p in problems[take]],
    )


def _shipped_statistics(dataset: Dataset) -> dict[str, dict[str, object]]:
    files = {
        path.name.removesuffix(".statistics.json"): path
        for path in shipped("manifests").glob("*.statistics.json")
    }
    if dataset.name not in files or not dataset.has_labels:
        return {}
    statistics = read_json(files[dataset.name])
    return dict(statistics["takes"]) if statistics["version"] == dataset.version else {}
