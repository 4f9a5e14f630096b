"""Packing a dataset for sharing."""

from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path

from dynact4d.base.errors import InputError
from dynact4d.base.files import require_space
from dynact4d.dataset.card import dataset_card
from dynact4d.dataset.layout import Record
from dynact4d.dataset.pack import copy_records, finish_pack, packed_records, start_pack
from dynact4d.dataset.reader import Dataset, matching
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs


def pack(
    root: str | PathLike[str],
    out: str | PathLike[str],
    *,
    labels: bool = True,
    only: str | None = None,
    workers: int | None = None,
) -> tuple[int, int]:
    """Write a dataset's compact form, checksums and card to `out`. Returns its bytes and frames."""
    dataset, target = Dataset(root), Path(out).absolute()
    names, labels = matching(dataset.planned, only), labels and dataset.has_labels
    if absent := [name for name in names if name not in dataset]:
        raise InputError(
            f"{root}: {absent[0]} and {len(absent) - 1} more are not rendered; finish them or use --only"
        )
    records = packed_records(dataset, names, labels=labels)
    require_space(
        target, _size({path: record for path, record in records.items() if not (target / path).exists()})
    )
    start_pack(dataset, target, names, labels=labels)
    takes = {take: dict(group) for take, group in groupby(records.items(), lambda item: item[0].parts[1])}
    jobs = [
        Job(take, partial(copy_records, dataset.root, target, group), _size(group))
        for take, group in takes.items()
    ]
    run_jobs(jobs, Execution(workers), title="pack")
    finish_pack(target, records, dataset_card(dataset, names, labels=labels, size=_size(records)))
    return _size(records), sum(len(dataset[name]) for name in names)


def _size(records: dict[Path, Record]) -> int:
    return sum(entry["bytes"] for record in records.values() for entry in record["files"].values())
