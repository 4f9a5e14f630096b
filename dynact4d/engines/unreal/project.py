"""The user's Unreal project: installing the plugin in it, and running jobs in its editor."""

import filecmp
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json, shipped
from dynact4d.base.progress import Progress
from dynact4d.engines.outside import launch
from dynact4d.engines.unreal.editor import find_editor
from dynact4d.manifest.unreal import UnrealAssets

VARIABLE = "DYNACT4D_UNREAL_PROJECT"
_FLAGS = (
    "-ExecutePythonScript=dynact4d_job.py",
    "-RenderOffscreen",
    "-unattended",
    "-nosplash",
    "-nop4",
    "-NoLoadingScreen",
    "-NoScreenMessages",
    "-stdout",
    "-FullStdOutLogOutput",
)
_SCRATCH_FOLDERS = ("", "__ExternalActors__", "__ExternalObjects__")


@dataclass(frozen=True)
class Project:
    """A `.uproject` file."""

    file: Path

    @classmethod
    def at(cls, path: Path) -> Self:
        """The project that is this file, or is in this folder."""
        path = path.expanduser().absolute()
        files = sorted(path.glob("*.uproject")) if path.is_dir() else [path]
        if len(files) != 1 or files[0].suffix.lower() != ".uproject" or not files[0].is_file():
            raise InputError(f"{path}: expected a .uproject file, or a folder with exactly one")
        return cls(files[0])

    @classmethod
    def of(cls, assets: UnrealAssets | None) -> Self:
        """The project that the environment names, or else the manifest."""
        if named := os.environ.get(VARIABLE):
            return cls.at(Path(named))
        if assets is None or assets.project is None:
            raise InputError(f"no Unreal project is named. Set {VARIABLE} to its .uproject file")
        return cls.at(assets.project.path())

    @property
    def plugin(self) -> Path:
        return self.file.parent / "Plugins/DynAct4D"

    def editor(self) -> Path:
        descriptor = read_json(self.file)
        if not isinstance(descriptor, dict):
            raise InputError(f"{self.file}: not an Unreal project")
        return find_editor(str(descriptor.get("EngineAssociation", "")))

    def install_plugin(self) -> Path | None:
        """Copy the plugin in. One that is there and differs is kept, and the folder it went to is given."""
        kept = None
        if self.plugin.exists():
            if self.plugin_is_current():
                return None
            places = (self._saved / f"replaced-plugin-{number}" for number in count(1))
            kept = next(place for place in places if not place.exists())
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.plugin, kept)
        shutil.copytree(shipped("ue_plugin"), self.plugin, ignore=shutil.ignore_patterns("__pycache__"))
        return kept

    def plugin_is_current(self) -> bool:
        source = shipped("ue_plugin")
        files = [str(file.relative_to(source)) for file in source.rglob("*.*") if file.suffix != ".pyc"]
        return len(filecmp.cmpfiles(source, self.plugin, files, shallow=False)[0]) == len(files)

    def require_plugin(self) -> None:
        if not (self.plugin / "DynAct4D.uplugin").is_file():
            raise InputError(
                f'{self.file}: the plugin is not installed. Run `dynact4d install-plugin "{self.file}"`'
            )

    def run(
        self,
        folder: Path,
        settings: dict[str, Any],
        progress: Progress = lambda count: None,
        answer: Callable[[Any], Any] | None = None,
    ) -> Any:
        """Run a job in the editor, once no other job is running in this project."""
        self.require_plugin()

        def reset() -> None:
            staged = [self.file.parent / "Content" / inner / "DynAct4D/Scratch" for inner in _SCRATCH_FOLDERS]
            for stale in [folder, *staged] if settings["task"] == "shoot" else []:
                if stale.exists():
                    shutil.rmtree(stale)

        command = [str(self.editor()), str(self.file), *_FLAGS]
        self._saved.mkdir(parents=True, exist_ok=True)
        with FileLock(self._saved / "editor.lock"):
            return launch.run(launch.Launch("Unreal", command, folder, settings, answer, reset), progress)

    @property
    def _saved(self) -> Path:
        return self.file.parent / "Saved/DynAct4D"
