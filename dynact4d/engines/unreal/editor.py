"""Finding the Unreal Editor that a project belongs to, on Windows, Linux and macOS."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json

VARIABLE = "DYNACT4D_UNREAL_EDITOR"
VERSIONS = ("5.5", "5.6", "5.7")
_BINARIES = {
    "win32": "Engine/Binaries/Win64/UnrealEditor-Cmd.exe",
    "darwin": "Engine/Binaries/Mac/UnrealEditor.app/Contents/MacOS/UnrealEditor",
    "linux": "Engine/Binaries/Linux/UnrealEditor",
}


class Installation(NamedTuple):
    """An engine's top folder, and the name by which a project may refer to it."""

    name: str
    root: Path


def find_editor(association: str, platform: str = sys.platform) -> Path:
    """The editor's executable for a project whose `EngineAssociation` is a version or a build's id."""
    binary = _BINARIES.get(platform, _BINARIES["linux"])
    if named := os.environ.get(VARIABLE):
        path = Path(named).expanduser()
        editor = path / binary if path.is_dir() else path
        if not editor.is_file():
            raise InputError(f"{VARIABLE}: {editor}: no such file")
        return editor
    found = [one for one in _installations(platform) if (one.root / binary).is_file()]
    for one in found:
        if _plain(association) in (_plain(one.name), _version(one.root)):
            return one.root / binary
    others = ", ".join(dict.fromkeys(f"{_version(one.root)} in {one.root}" for one in found)) or "none"
    raise InputError(
        f"cannot find the Unreal Editor that the project uses ({association!r}); found {others}. "
        f"Set {VARIABLE} to the folder that holds its Engine folder"
    )


def _installations(platform: str) -> Iterator[Installation]:
    if platform == "win32":
        yield from _launcher(Path(os.environ.get("PROGRAMDATA", "C:/ProgramData")) / "Epic")
        yield from _registry()
        usual = [(Path(os.environ.get("PROGRAMFILES", "C:/Program Files")) / "Epic Games", "UE_*")]
    elif platform == "darwin":
        settings = Path.home() / "Library/Application Support/Epic"
        yield from _launcher(settings)
        yield from _registered(settings)
        usual = [(Path("/Users/Shared/Epic Games"), "UE_*")]
    else:
        yield from _registered(Path.home() / ".config/Epic")
        usual = [
            (folder, pattern) for folder in (Path.home(), Path("/opt")) for pattern in ("*[Uu]nreal*", "UE*")
        ]
    for folder, pattern in usual:
        yield from (Installation(root.name, root) for root in sorted(folder.glob(pattern)))
    if on_path := shutil.which("UnrealEditor"):
        yield from (Installation(root.name, root) for root in Path(on_path).resolve().parents)


def _launcher(settings: Path) -> Iterator[Installation]:
    """What the Epic Games Launcher has installed."""
    listing = settings / "UnrealEngineLauncher/LauncherInstalled.dat"
    for entry in read_json(listing).get("InstallationList", []) if listing.is_file() else []:
        yield Installation(entry["AppName"].removeprefix("UE_"), Path(entry["InstallLocation"]))


def _registered(settings: Path) -> Iterator[Installation]:
    """The builds that have registered themselves on Linux or macOS."""
    listing = settings / "UnrealEngine/Install.ini"
    text = listing.read_text(encoding="utf-8-sig") if listing.is_file() else ""
    for name, root in re.findall(r"^([^=\n]+)=(.+)$", text, re.MULTILINE):
        yield Installation(name, Path(root.strip()))


def _registry() -> list[Installation]:
    """The builds that have registered themselves on Windows."""
    if sys.platform == "win32":
        import winreg

        builds = r"Software\Epic Games\Unreal Engine\Builds"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, builds) as key:
            values = [winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1])]
            return [Installation(name, Path(root)) for name, root, _ in values]
    return []


def _version(root: Path) -> str:
    file = root / "Engine/Build/Build.version"
    build = read_json(file) if file.is_file() else {}
    return f"{build.get('MajorVersion', '?')}.{build.get('MinorVersion', '?')}"


def _plain(name: str) -> str:
    return name.strip("{} ").lower()
