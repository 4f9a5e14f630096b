"""Copying a dataset in its compact form: what labels depend on and the RGB, with checksums."""

import shutil
from pathlib import Path

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, remove_partials, sha256, write_json
from dynact4d.base.progress import Progress
from dynact4d.dataset import layout
from dynact4d.dataset.layout import Layout, Record
from dynact4d.dataset.reader import Dataset

_PUBLIC = (layout.CAMERAS, layout.VIDEO, layout.PICTURES)


def packed_records(dataset: Dataset, names: list[str], *, labels: bool) -> dict[Path, Record]:
    """The records of the pack, by path from its root: each take's, then its sequences'."""
    records = {}
    for name in names:
        seq = dataset[name]
        for path, record in (
            (seq.take.folder / layout.TAKE_RECORD, seq.take.record),
            (seq.folder / layout.SEQUENCE_RECORD, seq.record),
        ):
            kinds = {file: file.partition("/")[0] for file in record["files"]}
            kept = [
                file
                for file, kind in kinds.items()
                if (kind != layout.SCENERY_DEPTH if labels else kind in _PUBLIC)
            ]
            public = {
                key: value for key, value in record.items() if labels or key not in ("statistics", "surface")
            }
            records[path.relative_to(dataset.root)] = public | {
                "files": {file: record["files"][file] for file in kept}
            }
    return records


def start_pack(dataset: Dataset, out: Path, names: list[str], *, labels: bool) -> None:
    """Write the pack's index. `out` must be empty, or hold an earlier attempt at this same pack."""
    index = dataset.files.index() | {"labels": labels, "packed": dataset.content_hash(names)}
    if (out / layout.INDEX).is_file() and Layout(out).index() == index:
        return
    if out.exists():
        remove_partials(out)
        if any(out.iterdir()):
            raise InputError(f"{out}: is not empty, and does not hold this pack; choose another folder")
    write_json(out / layout.INDEX, index)


def copy_records(source: Path, out: Path, records: dict[Path, Record], progress: Progress) -> None:
    """Copy the files of each record, checking them as they go, and then the record. Progress counts bytes."""
    for path, record in records.items():
        for name, expected in record["files"].items():
            original, copy = source / path.parent / name, out / path.parent / name
            if not copy.resolve().is_relative_to((out / path.parent).resolve()):
                raise InputError(f"{source / path}: lists {name!r}, which is outside its folder")
            if not copy.is_file() or sha256(copy) != expected["sha256"]:
                with atomic_path(copy) as partial:
                    shutil.copyfile(original, partial)
                    if sha256(partial) != expected["sha256"]:
                        raise layout.damaged(original, ValueError("its checksum has changed"))
            progress(expected["bytes"])
        for folder in {(out / path.parent / name).parent for name in [*record["files"], path.name]}:
            remove_partials(folder)
        layout.write_record(out / path, record)


def finish_pack(out: Path, records: dict[Path, Record], card: str) -> None:
    """Write the dataset card, and a checksum list that `sha256sum -c` reads."""
    with atomic_path(out / layout.CARD) as partial:
        partial.write_bytes(card.encode())
    sums = {path: sha256(out / path) for path in [Path(layout.INDEX), Path(layout.CARD), *records]}
    for path, record in records.items():
        sums |= {path.parent / name: entry["sha256"] for name, entry in record["files"].items()}
    with atomic_path(out / layout.CHECKSUMS) as partial:
        partial.write_bytes(
            "".join(f"{digest}  {path.as_posix()}\n" for path, digest in sums.items()).encode()
        )
