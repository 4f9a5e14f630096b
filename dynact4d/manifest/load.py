"""Reading a manifest, and expanding it into takes."""

from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.files import shipped
from dynact4d.base.limits import MAX_TAKES
from dynact4d.base.names import require_distinct
from dynact4d.base.spec import validate
from dynact4d.base.yaml_files import read_yaml
from dynact4d.manifest.sampling import draw_takes
from dynact4d.manifest.schema import Cut, ListedTake, Manifest, ManifestFile, Take


def load_manifest(source: str | PathLike[str], *, engine: str | None = None, **overrides: Any) -> Manifest:
    """Read a manifest file, or a shipped one by name. `engine` and `overrides` replace its top-level keys."""
    path = find_manifest(source)
    file = _read(path, {"engine": engine, **overrides})
    try:
        return _expand(file, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def find_manifest(source: str | PathLike[str], folder: Path = Path()) -> Path:
    """The file that `source` names in `folder`, or else the shipped manifest of that name."""
    path = folder / source
    if path.is_file():
        return path
    presets = {preset.stem: preset for preset in sorted(shipped("manifests").glob("*.yaml"))}
    name = Path(source).as_posix().removeprefix("manifests/").removesuffix(".yaml")
    if name not in presets:
        raise InputError(f"{path}: no such file, and an {unknown_name('shipped manifest', name, presets)}")
    return presets[name]


def _read(path: Path, overrides: dict[str, Any]) -> ManifestFile:
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise InputError(
            f"{path}: a manifest is a mapping with `takes`, `sample` or `cut`, found {data!r:.60}"
        )
    if isinstance(data.get("sample"), dict):
        data["sample"] = [data["sample"]]
    return validate(ManifestFile, data | {k: v for k, v in overrides.items() if v is not None}, path)


def _expand(file: ManifestFile, path: Path) -> Manifest:
    listed = _own_takes(file)
    if file.cut:
        origin = _read(find_manifest(file.cut.manifest, path.parent), {})
        if origin.cut:
            raise InputError(
                f"cut.manifest: {file.cut.manifest} is itself a cut; name the manifest that it cuts"
            )
        inherited = origin.model_fields_set - file.model_fields_set - {"name", "takes", "sample"}
        file = file.replace(**{key: getattr(origin, key) for key in inherited})
        listed += _cut(_own_takes(origin), file.cut)  # type: ignore[arg-type]
    if not listed:
        raise InputError("has no takes; give `takes`, `sample` or `cut`")
    require_distinct("take", (take.id for take in listed))
    takes = [_complete(take, file) for take in listed]
    return Manifest(file.name or path.stem, file.version, file.engine, file.store, file.rgb, takes)  # type: ignore[arg-type]


def _own_takes(file: ManifestFile) -> list[ListedTake]:
    if (count := len(file.takes) + sum(sample.takes for sample in file.sample)) > MAX_TAKES:
        raise InputError(f"has {count:,} takes; the limit is {MAX_TAKES:,}")
    return [*file.takes, *(take for sample in file.sample for take in draw_takes(sample))]


def _cut(takes: list[ListedTake], cut: Cut) -> list[ListedTake]:
    for glob in cut.takes:
        if not any(fnmatchcase(take.id, glob) for take in takes):
            raise InputError(f"cut.takes: {unknown_name('take', glob, (take.id for take in takes))}")
    changes = {key: value for key in ("seconds", "cameras") if (value := getattr(cut, key))}
    return [
        take.replace(**changes) for take in takes if any(fnmatchcase(take.id, glob) for glob in cut.takes)
    ]


def _complete(listed: ListedTake, file: ManifestFile) -> Take:
    """Add the manifest's settings to a take, and check it against them."""
    settings: dict[str, Any] = {
        "resolution": listed.resolution or file.resolution,
        "fps": float(listed.fps or file.fps),
    }
    take = Take.model_construct(**dict(listed) | settings)
    try:
        if file.engine == "unreal":
            if not file.unreal or take.surface:
                raise InputError("the unreal engine needs an `unreal` table, and takes with no `surface`")
            labels = (take.attributes[key] for key in ("character", "garment", "action", "environment"))
            take = take.replace(unreal=file.unreal.cast(*labels))
        frames = take.frames
        for camera in take.cameras if isinstance(take.cameras, tuple) else ():
            count = len(camera.poses())
            if count not in (1, frames) and not (take.seconds and count > frames):
                raise InputError(f"camera {camera.id!r} has {count} poses for {frames} frames")
    except ValueError as error:
        raise InputError(f"take {take.id!r}: {error}") from error
    return take
